//! A row of facts for each cluster.

use rayon::prelude::*;

use super::{Centres, Clustering, Fitted, NOISE, sizes};
use crate::model::Goal;

pub struct Entry {
    pub cluster: i64,
    pub size: u64,
    /// The points that were in it before the labels were spread.
    pub members: u64,
    pub exemplar: u32,
    /// NaN for a method that has none.
    pub persistence: f64,
    /// Empty without the points' coordinates.
    pub centre: Vec<f64>,
}

/// In the order of their numbers. Clusters from seeds have no `clustering`.
pub fn catalogue(
    fitted: Fitted,
    clustering: Option<Clustering>,
    centres: Option<&Centres>,
) -> Vec<Entry> {
    let Fitted { labels, members, .. } = fitted;
    let (persistence, member_counts) = (persistence(fitted, clustering), sizes(members));
    let middles =
        if centres.is_some() { Vec::new() } else { middles_of_tree(fitted, &member_counts) };
    let mut points =
        Vec::from_iter((0..labels.len() as u32).filter(|&it| labels[it as usize] != NOISE));
    points.par_sort_by_key(|&it| labels[it as usize]);
    let entry = |points: &[u32]| {
        let cluster = labels[points[0] as usize];
        let (centre, exemplar) = match centres {
            Some(centres) => centres.find(points, |it| members[it as usize] != NOISE),
            None => (Vec::new(), middles.get(cluster as usize).copied().unwrap_or(points[0])),
        };
        Entry {
            cluster,
            size: points.len() as u64,
            members: member_counts.get(cluster as usize).copied().unwrap_or(0),
            exemplar,
            persistence: persistence.get(cluster as usize).copied().unwrap_or(f64::NAN),
            centre,
        }
    };
    points.par_chunk_by(|&a, &b| labels[a as usize] == labels[b as usize]).map(entry).collect()
}

/// For each cluster, the member whose removal from the tree leaves the smallest largest piece.
fn middles_of_tree(Fitted { forest, members, .. }: Fitted, sizes: &[u64]) -> Vec<u32> {
    let (order, parents) = forest.order_from_leaves();
    let (mut below, mut largest_branch) = (vec![1; members.len()], vec![0; members.len()]);
    let mut best = vec![(u64::MAX, 0); sizes.len()];
    for vertex in order.into_iter().filter(|&it| members[it] != NOISE) {
        let cluster = members[vertex] as usize;
        let largest = u64::max(largest_branch[vertex], sizes[cluster] - below[vertex]);
        best[cluster] = best[cluster].min((largest, vertex as u32));
        if let Some((parent, _)) = parents[vertex].filter(|it| members[it.0] == members[vertex]) {
            below[parent] += below[vertex];
            largest_branch[parent] = largest_branch[parent].max(below[vertex]);
        }
    }
    best.into_iter().map(|it| it.1).collect()
}

/// By the clusters' numbers. For a cut, it is the range of heights at which the cluster is the same.
fn persistence(
    fitted @ Fitted { forest, members, .. }: Fitted,
    clustering: Option<Clustering>,
) -> Vec<f64> {
    let count = sizes(members).len();
    match clustering {
        Some(Clustering::Hdbscan(settings)) if count > 0 => {
            let mut all = vec![f64::NAN; count];
            // The clusters of an earlier release may not be in today's tree. They are still listed.
            if let Ok((tree, numbers)) = fitted.condensed(settings) {
                numbers
                    .iter()
                    .zip(tree.persistence())
                    .for_each(|(&number, it)| all[number as usize] = it);
            }
            all
        }
        Some(clustering) if clustering.as_cut().is_some() && forest.goal == Goal::Minimum => {
            let (mut inner, mut outer) = (vec![None::<f64>; count], vec![f64::INFINITY; count]);
            for ((&u, &v), &weight) in
                forest.u.iter().zip(&forest.v).zip(forest.weights.to_f64().iter())
            {
                let ends = [members[u as usize], members[v as usize]];
                for cluster in ends.into_iter().filter(|&it| it != NOISE).map(|it| it as usize) {
                    match ends[0] == ends[1] {
                        true => {
                            inner[cluster] =
                                Some(inner[cluster].map_or(weight, |it| it.max(weight)))
                        }
                        false => outer[cluster] = outer[cluster].min(weight),
                    }
                }
            }
            inner
                .into_iter()
                .zip(outer)
                .map(|(inner, outer)| outer - inner.unwrap_or(0.0))
                .collect()
        }
        _ => Vec::new(),
    }
}
