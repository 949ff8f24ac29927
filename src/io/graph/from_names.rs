//! Graphs between the ids or names that a caller has in memory.

use super::arcs::Arcs;
use super::numbering;
use crate::model::check_lengths;
use crate::progress::Silent;
use crate::{Error, Graph, Labels, Result, Weights};

impl Graph<'static> {
    /// A graph whose vertices are the distinct ids, as if it were read from a table.
    pub fn between_ids(u: &[i64], v: &[i64], weights: Weights<'static>) -> Result<Self> {
        check_lengths([u.len(), v.len(), weights.len()])
            .and_then(|()| Arcs::between_wide_ids(u, v, weights)?.into_graph(&Silent))
            .map_err(Error::refused)
    }

    /// The same for ends that are names.
    pub fn between_strings<S: AsRef<str> + Sync>(
        u: &[S],
        v: &[S],
        weights: Weights<'static>,
    ) -> Result<Self> {
        let (names, ends) = numbering::distinct_names([u, v]).map_err(Error::refused)?;
        Self::numbered_by(names, ends, weights)
    }

    /// The same for a list of names, which may repeat. The ends are positions among them.
    pub fn between_names(
        names: Vec<String>,
        [u, v]: [Vec<u32>; 2],
        weights: Weights<'static>,
    ) -> Result<Self> {
        if let Some(end) = u.iter().chain(&v).find(|&&end| end as usize >= names.len()) {
            return Err(Error::refused(format!("there is no name number {end}")));
        }
        Self::numbered_by(names, [u, v], weights)
    }

    /// Every end is a position among the names.
    fn numbered_by(
        names: Vec<String>,
        [u, v]: [Vec<u32>; 2],
        weights: Weights<'static>,
    ) -> Result<Self> {
        let (vertex_count, labels) = (names.len() as u32, Labels::Consecutive { first_id: 0 });
        let mut arcs = Arcs { vertex_count, labels, u, v, weights };
        arcs.number_by(names);
        arcs.into_graph(&Silent).map_err(Error::refused)
    }
}
