//! Coarsen, split the coarsest graph, then project and refine level by level.

use rayon::prelude::*;

use crate::assignment::Assignment;
use crate::coarsen::coarsen;
use crate::graph::Graph;
use crate::load::Limits;
use crate::rebalance::rebalance;
use crate::refine::refine;
use crate::tuning::{
    COARSE_EDGES_PER_VERTEX, COARSE_VERTICES, COARSE_VERTICES_PER_PART, HEAVIEST_CLUSTER,
    MOST_COARSE_VERTICES, STALLED_PERCENT,
};
use crate::{Error, Split, bisect, load, ranges};

/// There must be more vertices than parts.
pub fn split(mut finest: Graph, parts: u32) -> Result<Split, Error> {
    load::cap_at_one_share(&mut finest.loads, parts);
    let limits = Limits::new(&finest.loads, parts);
    let goal =
        (parts as usize * COARSE_VERTICES_PER_PART).clamp(COARSE_VERTICES, MOST_COARSE_VERTICES);

    let mut levels = Hierarchy { finer: Vec::new(), coarsest: finest };
    levels.coarsen_to(goal);
    let has_small_cut = fits_metis(&levels.coarsest, goal);
    let mut assignment = if has_small_cut {
        bisect::partition(&levels.coarsest, parts, limits)?
    } else {
        let part = levels.best_ranges(parts);
        Assignment::new(&levels.coarsest, part, parts)
    };

    let Hierarchy { mut finer, coarsest: mut graph } = levels;
    loop {
        rebalance(&graph, &mut assignment, limits);
        // Otherwise nearly every vertex is on the boundary, and refining costs more than it saves.
        if has_small_cut {
            refine(&graph, &mut assignment, limits);
        }
        let Some(level) = finer.pop() else {
            return Ok(Split { part: assignment.part, is_by_metis: has_small_cut });
        };
        graph = level.graph;
        assignment = assignment.project(&graph, &level.cluster);
    }
}

fn fits_metis(graph: &Graph, goal: usize) -> bool {
    graph.adjacency.vertex_count() <= goal
        && graph.adjacency.edge_count() <= goal * COARSE_EDGES_PER_VERTEX
}

struct Hierarchy {
    /// Finest first.
    finer: Vec<Level>,
    coarsest: Graph,
}

struct Level {
    graph: Graph,
    /// Each vertex's number on the next coarser level.
    cluster: Vec<u32>,
}

impl Hierarchy {
    /// Stops early if the graph stops shrinking.
    fn coarsen_to(&mut self, goal: usize) {
        let total_load: u64 = self.coarsest.loads.par_iter().sum();
        let size = |graph: &Graph| graph.adjacency.vertex_count() + graph.adjacency.edge_count();
        while !fits_metis(&self.coarsest, goal) {
            // A dense graph has to go below `goal` vertices to lose enough edges.
            let clusters = goal.min(self.coarsest.loads.len());
            let most_cluster_load = total_load / clusters as u64 * HEAVIEST_CLUSTER;
            let (coarser, cluster) = coarsen(&self.coarsest, most_cluster_load);
            let stalled = 100 * size(&coarser) > STALLED_PERCENT * size(&self.coarsest);
            let graph = std::mem::replace(&mut self.coarsest, coarser);
            self.finer.push(Level { graph, cluster });
            if stalled {
                break;
            }
        }
    }

    /// Ranges of the coarsest vertices, which keep clusters whole. If the input's numbering
    /// gives a smaller cut, ranges of that instead, and the coarser levels are dropped.
    fn best_ranges(&mut self, parts: u32) -> Vec<u32> {
        let ranges_and_cut = |graph: &Graph| {
            let part = ranges::of_loads(&graph.loads, parts);
            (graph.adjacency.cut(&part), part)
        };
        let (coarse_cut, coarse_part) = ranges_and_cut(&self.coarsest);
        let (fine_cut, fine_part) = ranges_and_cut(&self.finer[0].graph);
        if coarse_cut < fine_cut {
            return coarse_part;
        }
        self.coarsest = self.finer.swap_remove(0).graph;
        self.finer.clear();
        fine_part
    }
}
