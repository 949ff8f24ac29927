//! The groups that close points make: friends-of-friends, and DBSCAN's clusters.

use super::groups_in_domains;
use super::numbering::{Groups, number};
use super::within::{Within, at_radius};
use crate::Result;
use crate::engine::{Run, timed};
use crate::points::matrix::Matrix;
use crate::points::{Indexed, SparseDistances};
use crate::progress::Progress;

/// What the searches and the labels take for each point, with room for a batch of lists.
const BYTES_PER_POINT: u64 = 48;

#[derive(Clone, Copy)]
pub struct Grouping {
    /// It is not negative.
    pub radius: f64,
    /// The close points that make a core point, itself included. With 1, all are core points.
    pub min_samples: u64,
    /// A group of fewer core points is noise.
    pub min_size: u64,
    /// Whether a point that has no link at any distance is noise.
    pub drops_lone: bool,
}

impl Grouping {
    /// The key within which a core point has so many points, unless all are core points. No link has a
    /// key above `of_any_link`.
    fn core_rule(self, key: f64, of_any_link: f64) -> Option<(f64, u64)> {
        match self.min_samples {
            2.. => Some((key, self.min_samples)),
            _ => self.drops_lone.then_some((of_any_link, 2)),
        }
    }
}

pub fn groups(points: &mut Indexed, grouping: Grouping, run: &mut Run) -> Result<Groups> {
    let [key, of_any_link] = [grouping.radius, f64::MAX].map(|it| points.space.key_of_radius(it));
    let (rule, min_size) = (grouping.core_rule(key, of_any_link), grouping.min_size);
    let each = rule.map_or(1, |(_, min_samples)| min_samples).max(min_size);
    if let Some((merged, rows)) = points.merged(each as usize, run)? {
        let found = groups(rows, grouping, run)?;
        return timed(&mut run.statistics.seconds.solve, || merged.groups(found));
    }
    match at_radius(points, key, BYTES_PER_POINT, run, &|within| find(within, rule, min_size))? {
        Some(groups) => Ok(groups),
        None => groups_in_domains::groups(points, key, rule, min_size, BYTES_PER_POINT, run),
    }
}

pub fn groups_of_sparse(
    distances: &SparseDistances,
    grouping: Grouping,
    progress: &dyn Progress,
) -> Result<Groups> {
    let mut matrix = Matrix::sparse(distances, progress)?;
    let rule = grouping.core_rule(grouping.radius, f64::MAX);
    find(&mut Within::of_searcher(&mut matrix, grouping.radius), rule, grouping.min_size)
}

fn find(within: &mut Within, core_rule: Option<(f64, u64)>, min_size: u64) -> Result<Groups> {
    let find_cores = |(core_key, min_samples)| {
        let key = std::mem::replace(&mut within.key, core_key);
        within.cores(min_samples).inspect(|_| within.key = key)
    };
    let cores = core_rule.map(find_cores).transpose()?;
    let roots = within.join(cores.as_ref())?;
    let nearest =
        cores.map(|cores| within.nearest_cores(&cores, Default::default())).transpose()?;
    number(within.device(), within.ids(), roots, nearest, min_size)
}
