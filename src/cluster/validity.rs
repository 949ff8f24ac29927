//! How well a tree separates its clusters.

use super::{NOISE, sizes};
use crate::model::Forest;

/// From -1 to 1, the higher the better. It is the density-based validity (Moulavi and others 2014) with
/// the tree's edges in place of all pairs, which the hdbscan package calls `relative_validity_`.
pub fn validity(forest: &Forest, labels: &[i64]) -> f64 {
    let sizes = sizes(labels);
    let (mut inner, mut outer) = (vec![0f64; sizes.len()], vec![f64::INFINITY; sizes.len()]);
    let (mut longest, mut to_noise) = (0f64, f64::INFINITY);
    for ((&u, &v), &weight) in forest.u.iter().zip(&forest.v).zip(forest.weights.to_f64().iter()) {
        longest = longest.max(weight);
        match [labels[u as usize], labels[v as usize]] {
            [NOISE, NOISE] => {}
            [NOISE, _] | [_, NOISE] => to_noise = to_noise.min(weight),
            [a, b] if a == b => inner[a as usize] = inner[a as usize].max(weight),
            ends => ends.iter().for_each(|&it| outer[it as usize] = outer[it as usize].min(weight)),
        }
    }
    // This stands in for the separation of a cluster that has no edge to another.
    let far = 2.0 * if sizes.len() > 1 { longest } else { to_noise.min(longest) };
    let weighted = |((&size, inner), outer): ((&u64, f64), f64)| {
        let outer = if outer.is_finite() { outer } else { far };
        if outer == inner { 0.0 } else { size as f64 * (outer - inner) / outer.max(inner) }
    };
    sizes.iter().zip(inner).zip(outer).map(weighted).sum::<f64>() / labels.len() as f64 + 0.0
}
