//! HDBSCAN's clusters and scores, from the dendrogram of mutual reachability.

use rayon::prelude::*;

use super::condensed::{Candidate, Exit};
use super::kernels::{self, CondenseArgs};
use super::selection::select;
use super::{Dendrogram, Hdbscan, NOISE};
use crate::Result;
use crate::device::{Buffer, RankedFlags};

/// The condensed tree. Its arrays are those of `CondenseArgs`, on the dendrogram's device.
struct Condensed {
    candidates: Vec<Candidate>,
    homes: Buffer<u32>,
    exits: Buffer<u32>,
    starts: RankedFlags,
}

/// The dendrogram has a merge.
fn condense(dendrogram: &Dendrogram, settings: Hdbscan) -> Result<Condensed> {
    let (device, merges) = (&dendrogram.device, dendrogram.points() - 1);
    let (mut splits, mut homes, mut exits) =
        (device.allocate(merges)?, device.allocate(merges)?, device.allocate(merges)?);
    let (mut large_children, mut staying) = (device.zeros(merges)?, device.zeros(merges)?);
    let arguments = CondenseArgs {
        merges: dendrogram.merges(),
        splits: splits.view_mut(),
        homes: homes.view_mut(),
        exits: exits.view_mut(),
        large_children: large_children.view_mut(),
        staying: staying.view_mut(),
        min_cluster_size: settings.min_cluster_size,
        ..Default::default()
    };
    device.run(kernels::link_ties, merges, arguments)?;
    device.climb(arguments.splits)?;
    device.run(kernels::count_large_children, merges, arguments)?;
    let starts = device.flag(kernels::flag_candidates, merges, arguments)?;
    device.climb(arguments.homes)?;
    device.climb(arguments.exits)?;
    let starts = starts.with_ranks(device)?;
    let mut candidates = device.zeros(starts.count)?;
    let arguments =
        CondenseArgs { starts: starts.ranked(), candidates: candidates.view_mut(), ..arguments };
    device.run(kernels::describe_candidates, merges, arguments)?;
    device.sweep(kernels::add_stabilities, merges, arguments)?;
    Ok(Condensed { candidates: device.release(candidates)?, homes, exits, starts })
}

/// The labels, and the probabilities and outlier scores.
pub fn hdbscan(
    dendrogram: &Dendrogram,
    settings: Hdbscan,
) -> Result<(Buffer<i64>, [Buffer<f64>; 2])> {
    let (device, points) = (&dendrogram.device, dendrogram.points());
    if points == 1 {
        return Ok((device.adopt(vec![NOISE])?, [device.zeros(1)?, device.zeros(1)?]));
    }
    let Condensed { candidates, mut homes, mut exits, starts } = condense(dendrogram, settings)?;
    let mut choices = device.adopt(select(&candidates, settings))?;
    let (mut labels, mut probabilities, mut outlier_scores) =
        (device.allocate(points)?, device.allocate(points)?, device.allocate(points)?);
    let arguments = CondenseArgs {
        merges: dendrogram.merges(),
        homes: homes.view_mut(),
        exits: exits.view_mut(),
        starts: starts.ranked(),
        choices: choices.view_mut(),
        labels: labels.view_mut(),
        probabilities: probabilities.view_mut(),
        outlier_scores: outlier_scores.view_mut(),
        ..Default::default()
    };
    device.run(kernels::score_points, points, arguments)?;
    let lowest = device.flag(kernels::flag_lowest_points, points, arguments)?.with_ranks(device)?;
    device.run(
        kernels::number_labels,
        points,
        CondenseArgs { lowest_points: lowest.ranked(), ..arguments },
    )?;
    Ok((labels, [probabilities, outlier_scores]))
}

/// The candidates, and where each point leaves them. The dendrogram is on the host, and has a merge.
pub fn candidates_and_exits(
    dendrogram: &Dendrogram,
    settings: Hdbscan,
) -> Result<(Vec<Candidate>, Vec<Exit>)> {
    let Condensed { candidates, homes, exits, .. } = condense(dendrogram, settings)?;
    let (homes, exits) = (homes.view().on_host(), exits.view().on_host());
    let starts = Vec::from_iter((0..homes.len() as u32).filter(|&it| homes[it as usize] == it));
    let heights = dendrogram.heights.view().on_host();
    let exit = |&parent: &u32| {
        let merge = exits[parent as usize] as usize;
        let candidate = starts.partition_point(|&start| start < homes[merge]);
        Exit { candidate, density: 1.0 / heights[merge].abs() }
    };
    Ok((candidates, dendrogram.point_parents.view().on_host().par_iter().map(exit).collect()))
}
