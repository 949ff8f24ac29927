//! Checks what is found at one radius: the close pairs, and DBSCAN's clusters.

use std::cell::Cell;

use rayon::prelude::*;

use super::Verifier;
use crate::model::Pairs;
use crate::mst::verify::Merges;

impl Verifier<'_> {
    pub fn check_pairs(&self, pairs: &Pairs, radius: f64) -> Result<(), String> {
        self.check_listed_pairs(pairs, radius, true)
    }

    pub(super) fn check_listed_pairs(
        &self,
        pairs: &Pairs,
        radius: f64,
        are_all: bool,
    ) -> Result<(), String> {
        let Pairs { u, v, distance, .. } = pairs;
        let is_list = [v.len(), distance.len()] == [u.len(); 2]
            && u.iter().zip(v).all(|(u, v)| u < v && *v < self.count)
            && u.iter().zip(v).is_sorted_by(|a, b| a < b);
        if !is_list {
            return Err("the pairs are not distinct, sorted and each in ascending order".into());
        }
        let [sure, possible] = self.geometry.limits_of(radius);
        self.first_fault(&|point| {
            let rows = u.partition_point(|&it| it < point)..u.partition_point(|&it| it <= point);
            for (&other, &given) in v[rows.clone()].iter().zip(&distance[rows.clone()]) {
                let actual = self.geometry.distance(point, other);
                if !self.geometry.agrees(given, actual) {
                    return Some(format!(
                        "point indices {point} and {other} are not {given} apart"
                    ));
                } else if given > radius || actual >= possible {
                    return Some(format!(
                        "point indices {point} and {other} are more than {radius} apart"
                    ));
                }
            }
            if !are_all {
                return None;
            }
            let is_missing =
                |other| other > point && v[rows.clone()].binary_search(&other).is_err();
            let missed = self.any_nearer(point, sure, |_| false, is_missing)?;
            Some(format!("the pair of point indices {point} and {missed} is missing"))
        })
    }

    /// With `drops_lone`, a point that has no link is no core point, even by itself.
    pub fn check_dbscan(
        &self,
        (labels, is_core): (&[i64], &[bool]),
        epsilon: f64,
        min_samples: u64,
        drops_lone: bool,
    ) -> Result<(), String> {
        self.check_count_of(labels).and(self.check_count_of(is_core))?;
        let limits = self.geometry.limits_of(epsilon);
        match min_samples {
            1 if drops_lone => self.check_core_points(is_core, 1, [f64::INFINITY; 2])?,
            _ => self.check_core_points(is_core, min_samples as usize - 1, limits)?,
        }
        self.check_core_clusters(labels, is_core, limits)?;
        self.check_borders(labels, is_core, limits)
    }

    /// Some other point that `is_wanted`, nearer than `limit` and in no node that `is_skipped`.
    pub(super) fn any_nearer(
        &self,
        point: u32,
        limit: f64,
        is_skipped: impl Fn(usize) -> bool,
        is_wanted: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let (radius, mut found) = (Cell::new(limit), None);
        self.geometry.find_near(point, &radius, is_skipped, |other, _| {
            if is_wanted(other) {
                found = Some(other);
                radius.set(0.0);
            }
        });
        found
    }

    fn check_core_points(
        &self,
        is_core: &[bool],
        others: usize,
        [sure, possible]: [f64; 2],
    ) -> Result<(), String> {
        self.first_fault(&|point| {
            let (is_core, seen) = (is_core[point as usize], Cell::new(0));
            let is_last = |_| seen.replace(seen.get() + 1) + 1 == others;
            let limit = if is_core { possible } else { sure };
            let has_enough =
                others == 0 || self.any_nearer(point, limit, |_| false, is_last).is_some();
            let should = if is_core { "should not" } else { "should" };
            (has_enough != is_core).then(|| format!("point index {point} {should} be a core point"))
        })
    }

    /// For each node, the least and the greatest value of its core points, which are crossed if it has none.
    fn ranges(&self, is_core: &[bool], value: impl Fn(usize) -> i64 + Sync) -> Vec<[i64; 2]> {
        let of_point = |point: u32| match is_core[point as usize] {
            true => [value(point as usize); 2],
            false => [i64::MAX, i64::MIN],
        };
        self.geometry.summaries(of_point, |a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// Close core points share a cluster, and each cluster's core points are connected.
    fn check_core_clusters(
        &self,
        labels: &[i64],
        is_core: &[bool],
        [sure, possible]: [f64; 2],
    ) -> Result<(), String> {
        let has_only = |[least, most]: [i64; 2], value: i64| least >= value && most <= value;
        let node_labels = self.ranges(is_core, |point| labels[point]);
        self.first_fault(&|point| {
            let label = is_core[point as usize].then_some(labels[point as usize])?;
            let is_foreign = |other| is_core[other as usize] && labels[other as usize] != label;
            let other = self.any_nearer(
                point,
                sure,
                |node| has_only(node_labels[node], label),
                is_foreign,
            )?;
            Some(format!("the core points at indices {point} and {other} should share a cluster"))
        })?;

        // In each round, a point joins one other piece of its cluster, and rests once it finds none.
        let cores = || (0..self.count).filter(|&point| is_core[point as usize]);
        let (mut merges, mut searching) = (Merges::new(self.count), Vec::from_iter(cores()));
        while !searching.is_empty() && !self.progress.is_cancelled() {
            let pieces: Vec<u32> =
                (0..self.count).into_par_iter().map(|it| merges.root(it)).collect();
            let node_pieces = self.ranges(is_core, |point| pieces[point].into());
            let link = |&point: &u32| {
                let (piece, label) = (pieces[point as usize], labels[point as usize]);
                let is_skipped = |node: usize| {
                    self.progress.is_cancelled() || has_only(node_pieces[node], piece.into())
                };
                let is_wanted = |other: u32| {
                    let other = other as usize;
                    is_core[other] && labels[other] == label && pieces[other] != piece
                };
                Some((point, self.any_nearer(point, possible, is_skipped, is_wanted)?))
            };
            let links: Vec<_> = searching.par_iter().filter_map(link).collect();
            links.iter().for_each(|&(point, other)| _ = merges.join(point, other, 0));
            searching = links.into_iter().map(|(point, _)| point).collect();
        }
        let mut roots = Vec::new();
        for point in cores() {
            let (label, root) = (labels[point as usize], merges.root(point));
            roots.extend((label == roots.len() as i64).then_some(root));
            match usize::try_from(label).ok().and_then(|label| roots.get(label)) {
                None => {
                    return Err(format!(
                        "the core point at index {point} has label {label}, out of order"
                    ));
                }
                Some(&first) if first != root => {
                    return Err(format!("the core points of cluster {label} are not connected"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Any other point has the label of its nearest core point if that is close, and is otherwise noise.
    fn check_borders(
        &self,
        labels: &[i64],
        is_core: &[bool],
        [sure, possible]: [f64; 2],
    ) -> Result<(), String> {
        self.first_fault(&|point| {
            let label = (!is_core[point as usize]).then_some(labels[point as usize])?;
            let (mut nearest, mut nearest_alike) = (f64::INFINITY, f64::INFINITY);
            self.geometry.find_near(
                point,
                &Cell::new(possible),
                |_| false,
                |other, distance| {
                    if is_core[other as usize] {
                        nearest = nearest.min(distance);
                        if labels[other as usize] == label {
                            nearest_alike = nearest_alike.min(distance);
                        }
                    }
                },
            );
            let is_right = match label {
                -1 => nearest >= sure,
                _ => nearest.is_finite() && self.geometry.agrees(nearest_alike, nearest),
            };
            (!is_right).then(|| {
                format!(
                    "point index {point} should go with its nearest core point, if that is close"
                )
            })
        })
    }
}
