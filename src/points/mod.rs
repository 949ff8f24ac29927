//! Exact nearest neighbours and spanning trees of point sets.
//!
//! Everything here works on keys, which order as distances do and are the same on every back end.

mod cpu;
mod cuda;
mod distance;
mod lists;
mod proof;
mod search;
mod space;
mod tuning;
pub mod verify;

pub use cuda::Growth;
pub use lists::{Lists, Pair};
pub use proof::exact_tree;
pub use search::{Crew, Searcher, fits};
pub use space::Space;

use rayon::prelude::*;

use crate::engine::Team;
use crate::model::{Goal, Graph, Weights};
use crate::progress::Progress;
use crate::{Error, Result, mst};

/// The neighbours of an approximate forest, unless the user says.
pub const APPROXIMATE_K: usize = 16;

/// How many neighbours an exact tree starts from, unless the user says.
pub fn default_k(space: &Space) -> usize {
    if tuning::has_few_dimensions(space) {
        tuning::FEW_DIMENSIONS_K
    } else {
        tuning::MANY_DIMENSIONS_K
    }
}

/// The minimum spanning forest of the graph in which each point is joined to those in its list.
pub fn approximate_forest(
    team: &mut Team,
    lists: &Lists,
    points: u32,
    progress: &dyn Progress,
) -> Result<Vec<Pair>> {
    let listed =
        (0..points).into_par_iter().flat_map_iter(|point| lists.pairs(point as usize, point));
    let mut pairs: Vec<Pair> = listed.collect();
    // The graph solver gives a tie to the earlier edge, which is then the lower pair.
    pairs.par_sort_unstable_by_key(|pair| (pair.low, pair.high));
    pairs.dedup();
    let (u, v, keys): (Vec<_>, Vec<_>, Vec<_>) =
        pairs.iter().map(|pair| (pair.low, pair.high, pair.key())).collect();
    let graph = Graph::new(points, u, v, Weights::F64(keys.into())).map_err(Error::Refused)?;
    let chosen = mst::batches::solve(team, &graph, Goal::Minimum, progress)?;
    Ok(chosen.ones().map(|edge| pairs[edge]).collect())
}
