//! Checks the results of approximate searches. Every distance has to be true, and a sample of the
//! verifier's own has to bear out the recall that the summary gives.

use mst_cluster_arrays::mix;
use rayon::prelude::*;

use super::Verifier;
use crate::model::{Forest, Neighbours, Pairs};

const SAMPLE: u64 = 400;
/// The summary's figure is that of another sample, so it may be too high by this much.
const STATED_ERROR: f64 = 0.01;
const STANDARD_ERRORS: f64 = 4.0;

/// Of one point's true pairs, how many a result has, and how many there are.
type Tally = [usize; 2];

impl Verifier<'_> {
    /// `tally` is given each point of the sample, or each query if there are any.
    fn check_sample(
        &self,
        what: &str,
        recall: f64,
        tally: impl Fn(u32) -> Result<Tally, String> + Sync,
    ) -> Result<(), String> {
        let (first, count) =
            if self.queries > 0 { (self.count, self.queries) } else { (0, self.count) };
        let of_draw = |draw: u64| match self.progress.is_cancelled() {
            true => Err("interrupted".into()),
            false => tally(first + (mix(!draw) % u64::from(count)) as u32),
        };
        let tallies = (0..SAMPLE).into_par_iter().map(of_draw).collect::<Result<Vec<_>, _>>()?;
        let [found, all] = [0, 1].map(|at| tallies.iter().map(|it| it[at]).sum::<usize>() as f64);
        let share = found / all.max(1.0);
        let off = |&[found, all]: &Tally| (found as f64 - share * all as f64).powi(2);
        // A handful of pairs may all be missed by chance, and then show no spread.
        let error =
            (tallies.iter().map(off).sum::<f64>() + all * recall * (1.0 - recall)).max(1.0).sqrt();
        if found + STANDARD_ERRORS * error >= (recall - STATED_ERROR) * all {
            return Ok(());
        }
        Err(format!(
            "a sample has {:.3} of its {what}, which is too few for the summary's recall",
            share
        ))
    }

    pub fn check_approximate_neighbours(
        &self,
        neighbours: &Neighbours,
        recall: f64,
    ) -> Result<(), String> {
        self.check_lists(neighbours, false)?;
        let (k, first) = (neighbours.k, if self.queries > 0 { self.count } else { 0 });
        self.check_sample("true neighbours", recall, |point| {
            let listed = &neighbours.distance[(point - first) as usize * k..][..k];
            let nearer = self.nearer_than(point, listed[k - 1], usize::MAX);
            let mut nearer =
                Vec::from_iter(nearer.into_iter().map(|it| self.geometry.distance(point, it)));
            nearer.sort_unstable_by(f64::total_cmp);
            let last = self.geometry.grown(nearer.get(k - 1).copied().unwrap_or(listed[k - 1]));
            Ok([listed.partition_point(|&it| it <= last), k])
        })
    }

    pub fn check_approximate_pairs(
        &self,
        pairs: &Pairs,
        radius: f64,
        recall: f64,
    ) -> Result<(), String> {
        self.check_listed_pairs(pairs, radius, false)?;
        let Pairs { u, v, .. } = pairs;
        self.check_sample("close pairs", recall, |point| {
            let is_listed = |&&other: &&u32| {
                let (low, high) = (point.min(other), point.max(other));
                v[u.partition_point(|&it| it < low)..u.partition_point(|&it| it <= low)]
                    .binary_search(&high)
                    .is_ok()
            };
            let close = self.nearer_than(point, radius, usize::MAX);
            Ok([close.iter().filter(is_listed).count(), close.len()])
        })
    }

    /// A core distance that is too long takes in more points than it should.
    pub fn check_approximate_cores(
        &self,
        cores: &[f64],
        min_samples: usize,
        recall: f64,
    ) -> Result<(), String> {
        self.check_count_of(cores)?;
        let others = min_samples.saturating_sub(1);
        self.check_sample("points within core distances", at_the_rim(recall), |point| {
            let core = cores[point as usize];
            match self.nearer_than(point, self.geometry.grown(core), others).len() < others {
                true => {
                    Err(format!("the core distance of point index {point} is more than {core}"))
                }
                false => {
                    Ok([others, others.max(self.nearer_than(point, core, 2 * others).len() + 1)])
                }
            }
        })
    }

    /// The tree has passed [`Self::check_tree`]. It has to span the points, and to have the lightest edge of most.
    pub fn check_approximate_tree(
        &self,
        tree: &Forest,
        cores: Option<&[f64]>,
        recall: f64,
    ) -> Result<(), String> {
        if tree.u.len() + 1 != self.count as usize {
            return Err("the tree does not span the points".into());
        }
        let mut lightest = vec![f64::INFINITY; self.count as usize];
        for ((&u, &v), weight) in tree.u.iter().zip(&tree.v).zip(tree.weights.to_f64()) {
            [u, v]
                .into_iter()
                .for_each(|end| lightest[end as usize] = weight.min(lightest[end as usize]));
        }
        let core = |point: u32| cores.map_or(0.0, |cores| cores[point as usize]);
        self.check_sample("lightest edges", at_the_rim(recall), |point| {
            let limit = self.geometry.shrunk(lightest[point as usize]);
            let is_lighter = |other: u32| core(point).max(core(other)) < limit;
            Ok([usize::from(self.any_nearer(point, limit, |_| false, is_lighter).is_none()), 1])
        })
    }

    /// No point may be a core point or in a cluster without cause, and most close core points share a cluster.
    pub fn check_approximate_dbscan(
        &self,
        (labels, is_core): (&[i64], &[bool]),
        epsilon: f64,
        min_samples: u64,
        recall: f64,
    ) -> Result<(), String> {
        self.check_count_of(labels).and(self.check_count_of(is_core))?;
        // One missed pair can cost a point its place among the core points.
        let kept = 1.0 - min_samples as f64 * (1.0 - recall);
        self.check_sample("core points", kept, |point| {
            let close =
                self.nearer_than(point, self.geometry.shrunk(epsilon), min_samples as usize);
            let is_dense = close.len() as u64 + 1 >= min_samples;
            Ok([usize::from(is_dense && is_core[point as usize]), usize::from(is_dense)])
        })?;
        self.check_sample("links between core points", at_the_rim(recall), |point| {
            let (label, close) = (
                labels[point as usize],
                self.nearer_than(point, self.geometry.grown(epsilon), usize::MAX),
            );
            let (is_dense, cores) = (
                close.len() as u64 + 1 >= min_samples,
                close.iter().filter(|&&it| is_core[it as usize]),
            );
            let together = cores.clone().filter(|&&it| labels[it as usize] == label).count();
            match is_core[point as usize] {
                true if !is_dense || label < 0 => {
                    Err(format!("point index {point} should not be a core point"))
                }
                false if label >= 0 && together == 0 => {
                    Err(format!("point index {point} is close to no core point of its cluster"))
                }
                _ => Ok(if is_dense { [together, cores.count()] } else { [0, 0] }),
            }
        })
    }
}

/// The recall that can be expected of the furthest neighbours, which are missed most often.
fn at_the_rim(recall: f64) -> f64 {
    1.0 - 2.0 * (1.0 - recall)
}
