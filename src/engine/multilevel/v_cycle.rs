//! Coarsening the finest level, splitting the coarsest, and refining on the way back.

use mst_cluster_partition as partitioner;

use super::level::Level;
use super::refinement::Assignment;
use super::tuning::*;
use crate::engine::{PartsFrom, Quality};
use crate::model::Partition;
use crate::progress::Progress;
use crate::{Error, Result};

pub fn refused(error: partitioner::Error) -> Error {
    Error::refused(error.to_string())
}

pub fn suits_the_host(vertices: usize, edges: usize, count: u32) -> bool {
    vertices <= HOST_VERTICES.max(HOST_VERTICES_PER_PART * count as usize) && edges <= HOST_EDGES
}

/// Splits a level into `count` parts. Their quality is known if they were refined.
pub fn v_cycle(
    mut level: Level,
    count: u32,
    total_load: u64,
    may_be_rough: bool,
    progress: &dyn Progress,
) -> Result<(Partition, PartsFrom, Option<Quality>)> {
    let device = &level.edges.device().clone();
    let for_parts = COARSE_VERTICES_PER_PART * count as usize;
    let most_vertices = for_parts.clamp(COARSE_VERTICES, MOST_COARSE_VERTICES);
    let goal = if may_be_rough {
        for_parts.clamp(ROUGH_COARSE_VERTICES, most_vertices)
    } else {
        most_vertices
    };
    let suits_metis = |level: &Level, vertices: usize| {
        level.vertex_count() <= vertices
            && level.edges.len() <= COARSE_EDGES_PER_VERTEX * most_vertices
    };

    let (mut finer, mut has_stalled) = (Vec::new(), false);
    while !suits_metis(&level, goal) && !has_stalled {
        progress.check()?;
        // A dense graph has to go below the goal to lose enough edges.
        let most_load = total_load / goal.min(level.vertex_count()) as u64 * HEAVIEST_CLUSTER;
        let (coarser, clusters) = level.coarsen(most_load)?;
        let size = |level: &Level| level.vertex_count() + level.edges.len();
        has_stalled = 100 * size(&coarser) > STALLED_PERCENT * size(&level);
        finer.push((std::mem::replace(&mut level, coarser), clusters));
    }

    let assign = |level: &Level, part| {
        Assignment::new(device, part, &device.read(level.loads.view())?, count)
    };
    let has_small_cut = suits_metis(&level, most_vertices);
    let part = match has_small_cut {
        true => level.on_host(|quotient| partitioner::metis(quotient, count))?.map_err(refused)?,
        false => partitioner::ranges_of_loads(&device.read(level.loads.view())?, count),
    };
    let mut assignment = assign(&level, part)?;
    loop {
        progress.check()?;
        // Otherwise nearly every vertex is on the cut, and refining costs more than it saves.
        if has_small_cut {
            assignment.refine(&level)?;
        }
        let Some((next, clusters)) = finer.pop() else { break };
        level = next;
        assignment.project(clusters)?;
        if suits_the_host(level.vertex_count(), level.edges.len(), count)
            && !assignment.is_balanced()?
        {
            let part = device.release(assignment.parts)?;
            let part = level.on_host(|quotient| partitioner::rebalanced(quotient, count, part))?;
            assignment = assign(&level, part.map_err(refused)?)?;
        }
    }
    let (origin, quality) =
        (if has_small_cut { PartsFrom::Metis } else { PartsFrom::Range }, assignment.quality()?);
    Ok((Partition { count, part: device.release(assignment.parts)? }, origin, quality))
}
