//! HDBSCAN's clusters (Campello, Moulavi and Sander 2013), chosen by excess of mass as in
//! scikit-learn: the set of all points is not a candidate.

use super::NOISE;

/// A cluster of the condensed tree. Density is the inverse of height.
struct Candidate {
    parent: usize,
    birth_density: f64,
    stability: f64,
}

/// Where a node of the dendrogram belongs.
#[derive(Clone, Copy, Default)]
struct Place {
    candidate: u32,
    /// It has already left that candidate, as too small to be one itself.
    has_left: bool,
}

/// `linkage` is that of the mutual-reachability tree of `linkage.len() + 1` points.
pub fn hdbscan(linkage: &[[f64; 4]], min_cluster_size: u64) -> Vec<i64> {
    let (candidates, places) = condense(linkage, min_cluster_size as f64);

    let mut below = vec![0.0; candidates.len()];
    let mut chosen: Vec<Option<usize>> = vec![None; candidates.len()];
    for (index, candidate) in candidates.iter().enumerate().skip(1).rev() {
        chosen[index] = (candidate.stability >= below[index]).then_some(index);
        below[candidate.parent] += candidate.stability.max(below[index]);
    }
    for (index, candidate) in candidates.iter().enumerate().skip(1) {
        chosen[index] = chosen[candidate.parent].or(chosen[index]);
    }

    let (mut numbers, mut count) = (vec![NOISE; candidates.len()], 0);
    let label = |place: &Place| {
        chosen[place.candidate as usize].map_or(NOISE, |cluster| {
            if numbers[cluster] == NOISE {
                (numbers[cluster], count) = (count, count + 1);
            }
            numbers[cluster]
        })
    };
    places[..=linkage.len()].iter().map(label).collect()
}

/// Walks down the dendrogram. A parent comes before its children among the candidates.
fn condense(linkage: &[[f64; 4]], min_cluster_size: f64) -> (Vec<Candidate>, Vec<Place>) {
    let points = linkage.len() + 1;
    let mut candidates = vec![Candidate { parent: 0, birth_density: 0.0, stability: 0.0 }];
    let mut places = vec![Place::default(); points + linkage.len()];
    for (row, &[left, right, height, _]) in linkage.iter().enumerate().rev() {
        let (place, children) = (places[points + row], [left as usize, right as usize]);
        if place.has_left {
            children.into_iter().for_each(|child| places[child] = place);
            continue;
        }
        let sizes =
            children.map(|child| child.checked_sub(points).map_or(1.0, |row| linkage[row][3]));
        let (parent, density) = (place.candidate as usize, 1.0 / height.abs());
        // Copies of one point are never told apart, which also keeps infinities from cancelling.
        let lasts = sizes.map(|size| size >= min_cluster_size && density.is_finite());
        for side in 0..2 {
            let goes_on = lasts[side] && !lasts[1 - side];
            if !goes_on {
                candidates[parent].stability +=
                    (density - candidates[parent].birth_density) * sizes[side];
            }
            places[children[side]] = Place { has_left: !lasts[side], ..place };
            if lasts == [true; 2] {
                places[children[side]].candidate = candidates.len() as u32;
                candidates.push(Candidate { parent, birth_density: density, stability: 0.0 });
            }
        }
    }
    (candidates, places)
}
