//! HDBSCAN's labels and scores, derived again by one walk down a linkage that has been checked.

use crate::cluster::{Hdbscan, Selection};

const ROUNDING: f64 = 1e-9;

/// One of the condensed tree. Its parent comes before it. Density is the inverse of height.
#[derive(Default)]
struct Cluster {
    parent: usize,
    children: Vec<usize>,
    size: f64,
    birth: f64,
    death: f64,
    stability: f64,
    any_point: usize,
}

/// The clusters, and for each point the one that it leaves and the density at which it does.
fn condense(
    linkage: &[[f64; 4]],
    least_size: f64,
    joins_ties: bool,
) -> (Vec<Cluster>, Vec<(usize, f64)>) {
    let points = linkage.len() + 1;
    let row = |node: usize| node.checked_sub(points).map(|row| linkage[row]);
    let size = |node: usize| row(node).map_or(1.0, |row| row[3]);
    // The highest nodes under `node` that it does not `open`.
    let under = |node: usize, opens: &dyn Fn(f64) -> bool| {
        let (mut found, mut stack) = (Vec::new(), vec![node]);
        while let Some(at) = stack.pop() {
            match row(at).filter(|row| at == node || opens(row[2])) {
                Some([left, right, ..]) => stack.extend([left as usize, right as usize]),
                None => found.push(at),
            }
        }
        found
    };
    let (mut clusters, mut exits) =
        (vec![Cluster { size: points as f64, ..Cluster::default() }], vec![(0, 0.0); points]);
    let mut open = vec![(2 * linkage.len(), 0)];
    while let Some((node, own)) = open.pop() {
        let Some([_, _, height, _]) = row(node) else { continue };
        let (density, sides) = (
            1.0 / height.abs(),
            under(node, &|other| other == height && (joins_ties || height == 0.0)),
        );
        let large = sides.iter().filter(|&&side| size(side) >= least_size).count();
        clusters[own].death = density;
        for side in sides {
            if size(side) >= least_size && large == 1 {
                open.push((side, own));
                continue;
            }
            if density > clusters[own].birth {
                clusters[own].stability += size(side) * (density - clusters[own].birth);
            }
            if size(side) < least_size {
                for point in under(side, &|_| true) {
                    (exits[point], clusters[own].any_point) = ((own, density), point);
                }
                continue;
            }
            let child = clusters.len();
            clusters[own].children.push(child);
            clusters.push(Cluster {
                parent: own,
                size: size(side),
                birth: density,
                ..Cluster::default()
            });
            open.push((side, child));
        }
    }
    for index in (1..clusters.len()).rev() {
        let Cluster { parent, any_point, .. } = clusters[index];
        clusters[parent].any_point = any_point;
    }
    (clusters, exits)
}

/// The highest cluster of `picks` around each.
fn owners(clusters: &[Cluster], picks: &[bool]) -> Vec<Option<usize>> {
    let mut owners = vec![None; clusters.len()];
    for (index, cluster) in clusters.iter().enumerate() {
        owners[index] = owners[cluster.parent].or(picks[index].then_some(index));
    }
    owners
}

/// Where only rounding could choose between a cluster and its children, the `labels` do.
fn select(clusters: &[Cluster], settings: Hdbscan, labels: &[i64]) -> Vec<Option<usize>> {
    let (mut picks, mut masses) = (vec![false; clusters.len()], vec![0.0; clusters.len()]);
    for (index, Cluster { children, stability, size, .. }) in clusters.iter().enumerate().rev() {
        let below: f64 = children.iter().map(|&child| masses[child]).sum();
        let size = if index == 0 {
            children.iter().map(|&child| clusters[child].size).sum()
        } else {
            *size
        };
        let label_of = |child: usize| labels[clusters[children[child]].any_point];
        let is_close = !children.is_empty() && (stability - below).abs() < ROUNDING * below;
        let wins = if is_close {
            label_of(0) >= 0 && label_of(0) == label_of(1)
        } else {
            *stability >= below
        };
        let wins = wins && settings.max_cluster_size.is_none_or(|most| size <= most as f64);
        masses[index] = if wins { *stability } else { below };
        picks[index] = match settings.selection {
            Selection::Eom => wins && (index > 0 || settings.allow_single_cluster),
            Selection::Leaf => children.is_empty() && index > 0,
        };
    }
    let height = |index: usize| 1.0 / clusters[index].birth;
    let (first_owners, mut is_passed) = (owners(clusters, &picks), vec![false; clusters.len()]);
    for index in (1..clusters.len()).rev() {
        let (parent, epsilon) = (clusters[index].parent, settings.epsilon);
        if is_passed[index] || first_owners[index] == Some(index) && height(index) < epsilon {
            match parent {
                0 => picks[if settings.allow_single_cluster { 0 } else { index }] = true,
                _ if height(parent) > epsilon => picks[parent] = true,
                _ => is_passed[parent] = true,
            }
        }
    }
    // The whole set is no cluster if it falls apart at an infinite height.
    picks[0] &= clusters[0].death > 0.0;
    owners(clusters, &picks)
}

/// `scores` are the probabilities and the outlier scores. Unless it `joins_ties`, edges of equal weight are
/// removed one at a time, as the first release did.
pub fn check_hdbscan(
    linkage: &[[f64; 4]],
    settings: Hdbscan,
    labels: &[i64],
    scores: Option<(&[f64], &[f64])>,
    joins_ties: bool,
) -> Result<(), String> {
    if labels.len() != linkage.len() + 1 {
        return Err(format!("there are {} labels for {} points", labels.len(), linkage.len() + 1));
    }
    if scores.is_some_and(|(probabilities, outliers)| {
        [probabilities.len(), outliers.len()] != [labels.len(); 2]
    }) {
        return Err(format!("the scores are not those of {} points", labels.len()));
    }
    let (clusters, exits) = condense(linkage, settings.min_cluster_size as f64, joins_ties);
    let (owners, mut peaks) =
        (select(&clusters, settings, labels), Vec::from_iter(clusters.iter().map(|it| it.death)));
    for (index, cluster) in clusters.iter().enumerate().rev() {
        peaks[cluster.parent] = peaks[cluster.parent].max(peaks[index]);
    }
    let least_in_whole =
        if settings.epsilon > 0.0 { 1.0 / settings.epsilon } else { clusters[0].death };
    let (mut numbers, mut count) = (vec![None; clusters.len()], 0);
    for (point, &(left, density)) in exits.iter().enumerate() {
        let owner = owners[left]
            .filter(|&owner| !linkage.is_empty() && (owner > 0 || density >= least_in_whole));
        let label = owner.map_or(-1, |owner| {
            *numbers[owner].get_or_insert_with(|| {
                count += 1;
                count - 1
            })
        });
        if labels[point] != label {
            return Err(format!(
                "HDBSCAN gives point index {point} the label {label}, not {}",
                labels[point]
            ));
        }
        let Some((probabilities, outlier_scores)) = scores else { continue };
        let share = |whole: f64| if density >= whole { 1.0 } else { density / whole };
        let probability = owner.map_or(0.0, |owner| share(clusters[owner].death));
        for (name, given, right) in [
            ("probability", probabilities[point], probability),
            ("outlier score", outlier_scores[point], 1.0 - share(peaks[left])),
        ] {
            if given.is_nan() || (given - right).abs() > ROUNDING {
                return Err(format!("the {name} of point index {point} is {right}, not {given}"));
            }
        }
    }
    Ok(())
}
