//! Edges in the columns of a Parquet file.

use std::ops::Range;

use rayon::prelude::*;

use super::arcs::Arcs;
use super::numbering::{self, Names};
use super::stretch::Stretch;
use crate::io::frame::FrameRoles;
use crate::io::limits;
use crate::io::options::ReadOptions;
use crate::io::parquet::{Cell, Misfit, Parquet};
use crate::io::table::cells;
use crate::io::wanted::Wanted;
use crate::message::{Advise, Message};
use crate::model::{Goal, Labels, Weights, split_by_counts};

/// Also how they were read. A stretch decodes only the row groups that have its rows.
pub fn read(
    file: &Parquet,
    options: &ReadOptions,
    goal: Option<Goal>,
    stretch: Stretch,
) -> Result<(Arcs, String), Message> {
    let FrameRoles::Edges { ends, weight, read_as } = file.roles(options, Wanted::Graph(goal))?
    else {
        unreachable!("a graph was wanted")
    };
    if let Some(&column) =
        ends.iter().chain(&weight).find(|&&it| file.fields.get(it).is_none_or(|it| it.is_list))
    {
        let cause = format!(
            "column {column} has no single value in a row, as an edge's ends and weight do"
        );
        return Err(cause.give("points", true).when("if its lists are points"));
    }
    let edges = Edges { file, rows: stretch.of(file.rows()) };
    limits::check_sizes(0, edges.rows.len() as u64)?;
    let (weights, arcs) = rayon::join(|| edges.weights(weight), || edges.between(ends));
    let mut arcs = arcs?;
    arcs.weights = weights?;
    let names = if let Labels::Names(_) = arcs.labels { "; the vertices are names" } else { "" };
    Ok((arcs, format!("parquet: {read_as}{names}")))
}

struct Edges<'a> {
    file: &'a Parquet<'a>,
    rows: Range<usize>,
}

impl Edges<'_> {
    fn column<T: Cell + bytemuck::Pod>(
        &self,
        column: usize,
    ) -> Result<Result<Vec<T>, Misfit>, Message> {
        let mut values = bytemuck::zeroed_vec(self.rows.len());
        Ok(self.file.numbers(column, self.rows.clone(), 1, &mut values)?.map_or(Ok(values), Err))
    }

    fn both<T: Cell + bytemuck::Pod>(
        &self,
        [u, v]: [usize; 2],
    ) -> Result<Result<[Vec<T>; 2], Misfit>, Message> {
        let (u, v) = rayon::join(|| self.column(u), || self.column(v));
        let v = v?;
        Ok(u?.and_then(|u| Ok([u, v?])))
    }

    fn weights(&self, column: Option<usize>) -> Result<Weights<'static>, Message> {
        let Some(column) = column else {
            return Ok(Weights::U32(
                rayon::iter::repeat_n(1, self.rows.len()).collect::<Vec<_>>().into(),
            ));
        };
        let refuse = |misfit: Misfit| misfit.message("is no weight that 64 bits hold exactly");
        if !self.file.fields[column].kind.is_whole() {
            return Ok(Weights::F64(self.column(column)?.map_err(refuse)?.into()));
        }
        Ok(match self.column(column)? {
            Ok(narrow) => Weights::U32(narrow.into()),
            Err(_) => Weights::I64(self.column(column)?.map_err(refuse)?.into()),
        })
    }

    /// Without weights. It tries the cheapest kind of vertex first.
    fn between(&self, ends: [usize; 2]) -> Result<Arcs, Message> {
        let none = Weights::U32(Vec::new().into());
        if let Ok([mut u, mut v]) = self.both::<u32>(ends)? {
            let ids = numbering::rank_small_ids(&mut [&mut u, &mut v])?;
            return Ok(Arcs::between_ids(ids, u, v, none));
        }
        match self.both::<i64>(ends)? {
            Ok([u, v]) => return Ok(Arcs::between_wide_ids(&u, &v, none)?),
            Err(misfit) if ends.iter().any(|&end| self.file.fields[end].kind.is_fraction()) => {
                return Err(
                    misfit.message("is neither a whole number nor a name, as an edge's end is")
                );
            }
            Err(_) => {}
        }
        let names = Names::new();
        let (u, v) = rayon::join(|| self.named(ends[0], &names), || self.named(ends[1], &names));
        let (mut u, mut v) = (u?, v?);
        let names = names.rank(&mut [&mut u, &mut v]);
        Ok(Arcs {
            vertex_count: names.len() as u32,
            labels: Labels::Names(names),
            u,
            v,
            weights: none,
        })
    }

    fn named(&self, column: usize, names: &Names) -> Result<Vec<u32>, Message> {
        let (pieces, mut numbers) = (self.file.pieces(self.rows.clone()), vec![0; self.rows.len()]);
        let lengths = Vec::from_iter(pieces.iter().map(|piece| piece.rows.len()));
        let fault = pieces.par_iter().zip(split_by_counts(&mut numbers, &lengths)).find_map_first(
            |(piece, numbers)| {
                let mut slots = numbers.iter_mut();
                let number = &mut |cell: Option<&[u8]>| {
                    let name = cell
                        .filter(|it| !it.is_empty())
                        .ok_or("the end is missing; fill it in or remove the row")?;
                    let number =
                        names.number(cells::name(name)?).ok_or("there are too many names")?;
                    slots.next().into_iter().for_each(|slot| *slot = number);
                    Ok(())
                };
                self.file.cells(column, piece, 1, number).err()
            },
        );
        fault.map_or(Ok(numbers), Err)
    }
}
