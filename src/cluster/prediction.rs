//! The clusters of new points, with those of the fitted points held as they are.

use rayon::prelude::*;

use super::{Clustering, CondensedTree, Cut, NOISE, in_own_order};
use crate::model::{Forest, Neighbours};
use crate::{Error, Result};

/// What a result says of the points that it clustered. Every array has a value for each.
#[derive(Clone, Copy)]
pub struct Fitted<'a> {
    pub forest: &'a Forest,
    pub cores: Option<&'a [f64]>,
    pub min_samples: usize,
    pub is_core: Option<&'a [bool]>,
    pub labels: &'a [i64],
    /// The labels before they were spread.
    pub members: &'a [i64],
    pub is_spread: bool,
}

impl Fitted<'_> {
    /// HDBSCAN's tree, and the result's number for each of its clusters.
    pub fn condensed(&self, settings: super::Hdbscan) -> Result<(CondensedTree, Vec<i64>)> {
        let tree = CondensedTree::new(
            self.forest,
            self.cores,
            settings.min_samples(self.min_samples as u64),
        )?;
        let own = tree.labels();
        if own != in_own_order(self.members, None) {
            return Err(Error::refused(
                "the result's clusters were chosen by an earlier release, which settled ties in another \
                 way; cut it again, with `mst-cluster cluster OLD.h5 -o NEW.h5`",
            ));
        }
        let mut numbers = vec![NOISE; tree.selected().len()];
        let pairs = own.iter().zip(self.members).filter(|(own, _)| **own != NOISE);
        pairs.for_each(|(&own, &number)| numbers[own as usize] = number);
        Ok((tree, numbers))
    }
}

enum Rule {
    Hdbscan(CondensedTree, Vec<i64>),
    /// A new point joins the nearest member within this distance. DBSCAN's must be a core point.
    Within(f64),
    /// Every point is in a cluster, however far it is.
    Nearest,
}

pub struct Predictor<'a> {
    fitted: Fitted<'a>,
    rule: Rule,
}

/// Each new point's cluster and, for HDBSCAN, the strength of its membership.
pub type Predicted = (Vec<i64>, Option<Vec<f64>>);

impl<'a> Predictor<'a> {
    /// Clusters from seeds have no `clustering`.
    pub fn new(fitted: Fitted<'a>, clustering: Option<Clustering>) -> Result<Self> {
        let rule = match (clustering, clustering.and_then(Clustering::as_cut)) {
            (Some(Clustering::Hdbscan(settings)), _) => {
                let (tree, numbers) = fitted.condensed(settings)?;
                Rule::Hdbscan(tree, numbers)
            }
            (Some(Clustering::Dbscan(_)), _) if fitted.is_core.is_none() => {
                return Err(Error::refused("the result lacks /clusters/is_core"));
            }
            (Some(Clustering::Dbscan(settings)), _) => Rule::Within(settings.epsilon),
            (_, Some((Cut::Height(height), _))) => Rule::Within(height),
            _ => Rule::Nearest,
        };
        Ok(Self { fitted, rule })
    }

    /// At least so many of each new point's nearest fitted points are needed.
    pub fn neighbours_needed(&self) -> usize {
        (2 * self.fitted.min_samples).min(self.fitted.labels.len())
    }

    /// None if the answer for some point may lie beyond its list.
    pub fn predict(&self, near: &Neighbours) -> Result<Option<Predicted>> {
        let Fitted { labels, members, is_core, is_spread, .. } = self.fitted;
        let lists = || near.index.par_chunks(near.k).zip(near.distance.par_chunks(near.k));
        let (mut found, probabilities) = match &self.rule {
            Rule::Hdbscan(tree, numbers) => {
                let (own, probabilities) = tree.predict(near)?;
                let number = |own: i64| numbers.get(own as usize).copied().unwrap_or(NOISE);
                (own.into_iter().map(number).collect(), Some(probabilities))
            }
            &Rule::Within(radius) => {
                let is_whole = near.k == labels.len();
                let label = |list @ (_, distances): (&[u32], &[f64])| {
                    let takes = |point: usize| {
                        members[point] != NOISE && is_core.is_none_or(|it| it[point])
                    };
                    // A cut of a tree of mutual reachabilities goes by those, and DBSCAN by distances.
                    match self.first_reached(list, is_core.is_none(), takes) {
                        Some((reach, point)) if reach <= radius => Some(labels[point]),
                        _ => (is_whole || distances[near.k - 1] > radius).then_some(NOISE),
                    }
                };
                let Some(found) = lists().map(label).collect() else { return Ok(None) };
                (found, None)
            }
            Rule::Nearest => (vec![NOISE; near.index.len() / near.k], None),
        };
        if is_spread || matches!(self.rule, Rule::Nearest) {
            found.par_iter_mut().zip(lists()).filter(|(it, _)| **it == NOISE).for_each(
                |(label, list)| {
                    let first = self.first_reached(list, true, |point| labels[point] != NOISE);
                    *label = first.filter(|it| it.0.is_finite()).map_or(NOISE, |it| labels[it.1]);
                },
            );
        }
        Ok(Some((found, probabilities)))
    }

    /// Among the points that it `takes`, the one that a new point's edge to would be the lightest.
    fn first_reached(
        &self,
        (points, distances): (&[u32], &[f64]),
        by_reachability: bool,
        takes: impl Fn(usize) -> bool,
    ) -> Option<(f64, usize)> {
        let cores = self.fitted.cores.filter(|_| by_reachability);
        let own_core = distances[self.fitted.min_samples.min(distances.len()) - 1];
        let reach = |(&point, &distance): (&u32, &f64)| {
            let point = point as usize;
            (cores.map_or(distance, |it| distance.max(own_core).max(it[point])), point)
        };
        let reaches = points.iter().zip(distances).map(reach).filter(|it| takes(it.1));
        reaches.min_by(|a, b| a.0.total_cmp(&b.0))
    }
}
