//! HDBSCAN's clusters and scores, from the dendrogram of mutual reachability.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use super::condensed::{Candidate, Exit, Verdict};
use super::dendrogram::Merges;
use super::forest::HIERARCHY;
use super::selection::select;
use super::{Dendrogram, Hdbscan, NOISE};
use crate::Result;
use crate::device::{Buffer, Flags, Pointer, Ranked, step};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Condensing {
    merges: Merges,
    splits: Pointer<u32>,
    homes: Pointer<u32>,
    exits: Pointer<u32>,
    large_children: Pointer<u32>,
    staying: Pointer<u32>,
    flags: Pointer<u64>,
    starts: Ranked,
    lowest_points: Ranked,
    candidates: Pointer<Candidate>,
    verdicts: Pointer<Verdict>,
    labels: Pointer<i64>,
    probabilities: Pointer<f64>,
    outlier_scores: Pointer<f64>,
    min_cluster_size: u64,
}

/// The condensed tree on its device.
struct Condensed<'a> {
    arguments: Condensing,
    candidates: Vec<Candidate>,
    homes: &'a Buffer<u32>,
    exits: &'a Buffer<u32>,
}

/// The dendrogram has a merge.
fn condense<T>(
    dendrogram: &Dendrogram,
    settings: Hdbscan,
    work: impl FnOnce(Condensed) -> Result<T>,
) -> Result<T> {
    let (device, merges) = (&dendrogram.device, dendrogram.points() - 1);
    let (splits, homes, exits) =
        (device.allocate(merges)?, device.allocate(merges)?, device.allocate(merges)?);
    let (large_children, staying, starts) =
        (device.zeros(merges)?, device.zeros(merges)?, Flags::unset(device, merges)?);
    let mut arguments = Condensing {
        merges: dendrogram.merges(),
        splits: splits.pointer(),
        homes: homes.pointer(),
        exits: exits.pointer(),
        large_children: large_children.pointer(),
        staying: staying.pointer(),
        flags: starts.pointer(),
        min_cluster_size: settings.min_cluster_size,
        ..Zeroable::zeroed()
    };
    // SAFETY: each array has a place for each merge or candidate, and all links lead to later merges.
    unsafe {
        device.run(step!(HIERARCHY, link_ties), merges, arguments)?;
        device.climb(&splits)?;
        device.run(step!(HIERARCHY, count_large_children), merges, arguments)?;
        device.run(step!(HIERARCHY, flag_candidates), merges, arguments)?;
        device.climb(&homes)?;
        device.climb(&exits)?;
        let starts = starts.ranks(device)?;
        let candidates = device.zeros(starts.count)?;
        (arguments.starts, arguments.candidates) = (starts.ranked(), candidates.pointer());
        device.run(step!(HIERARCHY, describe_candidates), merges, arguments)?;
        device.run(step!(HIERARCHY, add_stabilities), merges, arguments)?;
        drop((splits, large_children, staying));
        let candidates = device.release(candidates)?;
        work(Condensed { arguments, candidates, homes: &homes, exits: &exits })
    }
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
    condense(dendrogram, settings, |Condensed { mut arguments, candidates, .. }| {
        let verdicts = device.adopt(select(&candidates, settings))?;
        let (labels, lowest_points) = (device.allocate(points)?, Flags::unset(device, points)?);
        let (probabilities, outlier_scores) = (device.allocate(points)?, device.allocate(points)?);
        (arguments.verdicts, arguments.labels, arguments.flags) =
            (verdicts.pointer(), labels.pointer(), lowest_points.pointer());
        (arguments.probabilities, arguments.outlier_scores) =
            (probabilities.pointer(), outlier_scores.pointer());
        // SAFETY: each array has a place for each candidate or point.
        unsafe {
            device.run(step!(HIERARCHY, score_points), points, arguments)?;
            device.run(step!(HIERARCHY, flag_lowest_points), points, arguments)?;
            let ranks = lowest_points.ranks(device)?;
            arguments.lowest_points = ranks.ranked();
            device.run(step!(HIERARCHY, number_labels), points, arguments)?;
            Ok((labels, [probabilities, outlier_scores]))
        }
    })
}

/// The candidates, and where each point leaves them. The dendrogram is on the host, and has a merge.
pub fn candidates_and_exits(
    dendrogram: &Dendrogram,
    settings: Hdbscan,
) -> Result<(Vec<Candidate>, Vec<Exit>)> {
    condense(dendrogram, settings, |Condensed { candidates, homes, exits, .. }| {
        let (homes, exits) = (homes.view().on_host(), exits.view().on_host());
        let starts = Vec::from_iter((0..homes.len() as u32).filter(|&it| homes[it as usize] == it));
        let heights = dendrogram.heights.view().on_host();
        let exit = |&parent: &u32| {
            let merge = exits[parent as usize] as usize;
            let candidate = starts.partition_point(|&start| start < homes[merge]);
            Exit { candidate, density: 1.0 / heights[merge].abs() }
        };
        Ok((candidates, dendrogram.point_parents.view().on_host().par_iter().map(exit).collect()))
    })
}
