//! A graph in GraphML. Its edges' attributes are the columns of a table.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, LargeStringBuilder};
use arrow_array::{Array, ArrayRef};

use super::arcs::Arcs;
use super::frame_edges;
use crate::io::frame::{Frame, FrameReader};
use crate::io::graphml::{Element, Elements};
use crate::io::limits;
use crate::io::options::ReadOptions;
use crate::io::table::cells;
use crate::io::text::{Fault, Text};
use crate::memory;
use crate::message::{Message, quoted};
use crate::model::{Labels, Weights};
use crate::progress::Progress;

/// Also how it was read.
pub fn read(
    text: &Text,
    options: &ReadOptions,
    needs_weight: bool,
    progress: &dyn Progress,
) -> Result<(Arcs, String), Fault> {
    let (mut elements, mut graph) = (Elements::new(&text.bytes)?, Gathered::default());
    let mut first_edge = None;
    while let Some(element) = elements.next()?.filter(|_| !progress.is_cancelled()) {
        first_edge = first_edge.or((element.ids.len() == 2).then_some(element.offset));
        graph
            .add(&element, &elements, options)
            .map_err(|cause| Fault::new(element.offset, cause))?;
    }
    let (attributes, edges) = (std::mem::take(&mut graph.attributes), graph.ends[0].len());
    let fault = |cause: Message| Fault::new(first_edge.unwrap_or(0), cause);
    limits::check_sizes(graph.numbers.len() as u64, edges as u64).map_err(|it| fault(it.into()))?;
    let (weights, roles) = if needs_weight && edges > 0 {
        let named = elements.attributes[1].iter().zip(attributes);
        let columns =
            named.map(|(it, mut values)| (it.name.clone(), Arc::new(values.finish()) as ArrayRef));
        // Programs declare keys that no edge uses, and yEd gives every edge a label.
        let is_used = |(name, values): &(String, ArrayRef)| {
            values.null_count() < edges
                || options.weight_column.as_ref().is_some_and(|it| it.is(name.as_bytes()))
        };
        let frame = Frame::of_file(edges, columns.filter(is_used).collect());
        let id = |number| graph.numbers.iter().find(|it| *it.1 == number).map(|it| quoted(it.0));
        let name_edge = |edge: usize| {
            graph.ends.each_ref().map(|it| id(it[edge]).unwrap_or_default()).join(" to ")
        };
        let weights = FrameReader::open(&frame, progress)
            .and_then(|it| frame_edges::weights_among(&it, options, &name_edge));
        weights.map_err(fault)?
    } else {
        (Weights::U32(vec![1; edges].into()), "no weights".into())
    };
    let names = options
        .name_column
        .as_ref()
        .map(|it| format!("; the names are the nodes' {}", quoted(&it.0)));
    Ok((graph.into_arcs(weights), format!("graphml: {roles}{}", names.unwrap_or_default())))
}

/// Vertices are numbered as they are first mentioned.
#[derive(Default)]
struct Gathered {
    numbers: HashMap<String, u32>,
    names: HashMap<u32, String>,
    ends: [Vec<u32>; 2],
    /// A column for each attribute of the edges.
    attributes: Vec<LargeStringBuilder>,
}

impl Gathered {
    fn add(
        &mut self,
        element: &Element,
        file: &Elements,
        options: &ReadOptions,
    ) -> Result<(), Message> {
        let mut numbers = element.ids.iter().map(|id| {
            let next = self.numbers.len() as u32;
            self.numbers
                .get(id)
                .copied()
                .unwrap_or_else(|| *self.numbers.entry(id.into()).or_insert(next))
        });
        match ([numbers.next(), numbers.next()], &options.name_column) {
            ([Some(u), Some(v)], _) => {
                let (count, before) = (file.attributes[1].len(), self.ends[0].len());
                if before.is_power_of_two() {
                    memory::ensure_fits(
                        "the edges' attributes",
                        16 * count as u128 * before as u128,
                    )?;
                }
                self.attributes.resize_with(count, || LargeStringBuilder::with_capacity(0, 0));
                for (place, values) in self.attributes.iter_mut().enumerate() {
                    values.append_nulls(before - values.len());
                    values.append_option(
                        file.value(element, place).filter(|it| !it.trim().is_empty()),
                    );
                }
                self.ends[0].push(u);
                self.ends[1].push(v);
            }
            ([Some(node), _], Some(wanted)) => {
                let headings = Vec::from_iter(file.attributes[0].iter().map(|it| it.name.clone()));
                let name = file.value(element, wanted.find(&headings, headings.len())?);
                let lacks =
                    || format!("the node {} has no {}", quoted(&element.ids[0]), quoted(&wanted.0));
                self.names.insert(node, cells::name(name.ok_or_else(lacks)?.as_bytes())?.into());
            }
            _ => {}
        }
        Ok(())
    }

    fn into_arcs(self, weights: Weights<'static>) -> Arcs {
        let Self { numbers, mut names, ends: [u, v], .. } = self;
        let mut ids = vec![String::new(); numbers.len()];
        numbers.into_iter().for_each(|(id, number)| ids[number as usize] = id);
        let (vertex_count, labels) = (ids.len() as u32, Labels::Consecutive { first_id: 0 });
        let mut arcs = Arcs { vertex_count, labels, u, v, weights };
        if !names.is_empty() {
            // Two nodes may share a name, so they keep the file's order.
            let name = |(number, id)| names.remove(&number).unwrap_or(id);
            arcs.labels = Labels::Names((0..).zip(ids).map(name).collect());
        } else if let Some(ids) =
            ids.iter().map(|id| cells::id(id.as_bytes())).collect::<Option<Vec<_>>>()
        {
            arcs.number_by_ids(&ids);
        } else {
            arcs.number_by(ids);
        }
        arcs
    }
}
