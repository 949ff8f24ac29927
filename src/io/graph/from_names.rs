//! Graphs between the ids or names that a caller has in memory.

use rayon::prelude::*;

use super::arcs::Arcs;
use super::numbering::{NameBatch, Names};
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
        let names = Names::new();
        let number = |given: &[S]| {
            let mut numbers = vec![0; given.len()];
            let batches =
                given.par_chunks(NameBatch::FULL).zip(numbers.par_chunks_mut(NameBatch::FULL));
            let numbered = batches.try_for_each(|(given, numbers)| {
                let mut batch = NameBatch::default();
                given.iter().for_each(|name| batch.push(name.as_ref()));
                names.number(&batch, numbers)
            });
            numbered.map(|()| numbers).map_err(Error::refused)
        };
        let ends = [number(u)?, number(v)?];
        Self::numbered_by(names.into_list(), ends, weights)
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
