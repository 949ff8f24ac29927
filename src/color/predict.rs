//! Predicting the largest theta that costs no colour, from the degrees alone. The model is a
//! decision tree that scripts/train_theta.py writes.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::kernels::{DEGREE_BINS, EXACT_BINS};

/// The bins are those of kernels/color/order.h.
pub fn middle_degree(bin: usize) -> f64 {
    if bin < EXACT_BINS {
        return bin as f64;
    }
    let width = (1u64 << (bin / 8 - 2)) as f64;
    (8.5 + (bin % 8) as f64) * width - 0.5
}

pub struct Histogram {
    pub in_bin: [u32; DEGREE_BINS],
    pub highest_degree: u32,
    pub arcs: usize,
}

/// The distribution of a graph's degrees.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct DegreeFeatures {
    /// The number of vertices.
    pub vertices: f64,
    /// The number of distinct edges.
    pub edges: f64,
    /// The mean degree.
    pub mean: f64,
    /// The standard deviation.
    pub spread: f64,
    /// The highest degree less the lowest.
    pub range: f64,
    /// The Gini coefficient.
    pub gini: f64,
    /// The entropy, in bits.
    pub entropy: f64,
}

impl DegreeFeatures {
    pub(super) fn of(histogram: &Histogram) -> Self {
        let vertices: f64 = histogram.in_bin.iter().map(|&count| f64::from(count)).sum();
        let bins = histogram.in_bin.iter().enumerate().filter(|&(_, &count)| count > 0);
        let shares: Vec<(f64, f64)> =
            bins.map(|(bin, &count)| (middle_degree(bin), f64::from(count) / vertices)).collect();
        let average = |term: &dyn Fn(f64, f64) -> f64| {
            shares.iter().map(|&(degree, share)| share * term(degree, share)).sum::<f64>()
        };
        let mean = average(&|degree, _| degree);
        let difference = average(&|degree, _| average(&|other, _| (degree - other).abs()));
        Self {
            vertices,
            edges: (histogram.arcs / 2) as f64,
            mean,
            spread: average(&|degree, _| (degree - mean) * (degree - mean)).sqrt(),
            range: shares
                .first()
                .map_or(0.0, |least| (f64::from(histogram.highest_degree) - least.0).max(0.0)),
            gini: if mean > 0.0 { difference / (2.0 * mean) } else { 0.0 },
            entropy: average(&|_, share| -share.log2()),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Node {
    Split { feature: String, threshold: f64, below: Box<Node>, above: Box<Node> },
    Leaf { cep: u32, aep: u32 },
}

static MODEL: LazyLock<Node> = LazyLock::new(|| {
    serde_json::from_str(include_str!("theta_model.json")).expect("the model is valid")
});

pub fn theta(features: &DegreeFeatures, aggressive: bool) -> u32 {
    let features = serde_json::to_value(features).expect("features are plain numbers");
    let mut node = &*MODEL;
    loop {
        match node {
            Node::Leaf { cep, aep } => return if aggressive { *aep } else { *cep },
            Node::Split { feature, threshold, below, above } => {
                let value = features[feature].as_f64().expect("the model names a feature");
                node = if value <= *threshold { below } else { above };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn features_of_a_star() {
        let mut in_bin = [0; DEGREE_BINS];
        (in_bin[1], in_bin[3]) = (3, 1);
        let features = DegreeFeatures::of(&Histogram { in_bin, highest_degree: 3, arcs: 6 });
        assert_eq!(
            [features.edges, features.mean, features.range, features.gini],
            [3.0, 1.5, 2.0, 0.25]
        );
        assert!(
            (features.spread - 0.8660).abs() < 1e-4 && (features.entropy - 0.8113).abs() < 1e-4
        );
        assert!(theta(&features, false) <= theta(&features, true));
    }
}
