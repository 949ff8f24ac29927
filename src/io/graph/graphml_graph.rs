//! A graph in GraphML. Its edges' attributes have the roles that a table's columns would have.

use std::collections::HashMap;

use super::arcs::Arcs;
use super::columns::weights;
use crate::io::array::{Array, Values};
use crate::io::frame::{FrameRoles, SAMPLED_ROWS};
use crate::io::graphml::{Element, Elements};
use crate::io::limits;
use crate::io::options::{Column, ReadOptions};
use crate::io::table::cells;
use crate::io::text::{Fault, Number, Text};
use crate::io::wanted::Wanted;
use crate::message::{Advise, Message, quoted};
use crate::model::{Goal, Labels, Weights};
use crate::progress::Progress;

/// Also how it was read.
pub fn read(
    text: &Text,
    options: &ReadOptions,
    goal: Option<Goal>,
    progress: &dyn Progress,
) -> Result<(Arcs, String), Fault> {
    let (weight, mut read_as) = weight_attribute(text, options, goal)?;
    let mut elements = Elements::new(&text.bytes)?;
    let mut graph = Gathered::default();
    let mut name = None;
    while let Some(element) = elements.next()?.filter(|_| !progress.is_cancelled()) {
        let fault = |cause: Message| Fault::new(element.offset, cause);
        if let ([_], Some(wanted), None) = (&element.ids[..], &options.name_column, name) {
            let names = Vec::from_iter(elements.attributes[0].iter().map(|it| it.name.clone()));
            name = Some(wanted.find(&names, names.len()).map_err(fault)?);
            read_as += &format!("; the names are the nodes' {}", quoted(&wanted.0));
        }
        let wanted = if element.ids.len() == 1 { name } else { weight };
        let value = wanted.map(|place| {
            elements.value(&element, place).ok_or_else(|| {
                let lacked = quoted(&elements.attributes[element.ids.len() - 1][place].name);
                match &element.ids[..] {
                    [id] => format!("the node {} has no {lacked}", quoted(id)).into(),
                    _ => format!("this edge has no {lacked}")
                        .give("weight_column", "none")
                        .when("for weights of 1"),
                }
            })
        });
        value.transpose().and_then(|value| graph.add(&element, value)).map_err(fault)?;
    }
    let arcs = graph.into_arcs(weight.is_some()).map_err(|cause| Fault::new(0, cause))?;
    Ok((arcs, read_as))
}

fn weight_attribute(
    text: &Text,
    options: &ReadOptions,
    goal: Option<Goal>,
) -> Result<(Option<usize>, String), Fault> {
    let (mut elements, mut edges) = (Elements::new(&text.bytes)?, Vec::new());
    while edges.len() < SAMPLED_ROWS
        && let Some(element) = elements.next()?
    {
        edges.extend(Some(element).filter(|it| it.ids.len() == 2));
    }
    let attributes = &elements.attributes[1];
    let names = ["source", "target"].into_iter().chain(attributes.iter().map(|it| &*it.name));
    let row = |edge| {
        let values =
            (0..attributes.len()).map(|place| elements.value(edge, place).unwrap_or("").trim());
        Element::ends(edge).chain(values).map(str::as_bytes).collect()
    };
    let [source_column, target_column] = ["0", "1"].map(|it| Some(Column(it.into())));
    let mut options =
        ReadOptions { source_column, target_column, name_column: None, ..options.clone() };
    let is_unused = |&place: &usize| {
        edges.iter().all(|edge| elements.value(edge, place).is_none_or(str::is_empty))
    };
    let unused_label = attributes.iter().position(|it| it.name == "label").filter(is_unused);
    options.ignore_columns.extend(unused_label.map(|place| Column((place + 2).to_string())));
    let rows = [names.map(str::as_bytes).collect()].into_iter().chain(edges.iter().map(row));
    match FrameRoles::of_rows(rows, &options, Wanted::Graph(goal)) {
        Ok(FrameRoles::Edges { weight, read_as, .. }) => {
            Ok((weight.map(|it| it - 2), format!("graphml: {read_as}")))
        }
        Ok(FrameRoles::Points { .. }) => unreachable!("a graph was wanted"),
        Err(cause) => Err(Fault::new(edges.first().map_or(0, |edge| edge.offset), cause)),
    }
}

impl Element {
    fn ends(&self) -> impl Iterator<Item = &str> {
        self.ids.iter().map(String::as_str)
    }
}

/// Vertices are numbered as they are first mentioned.
#[derive(Default)]
struct Gathered {
    numbers: HashMap<String, u32>,
    names: HashMap<u32, String>,
    ends: [Vec<u32>; 2],
    weights: Vec<Number>,
}

impl Gathered {
    /// `value` is a node's name, or an edge's weight.
    fn add(&mut self, element: &Element, value: Option<&str>) -> Result<(), Message> {
        let mut numbers = element.ends().map(|id| {
            let next = self.numbers.len() as u32;
            self.numbers
                .get(id)
                .copied()
                .unwrap_or_else(|| *self.numbers.entry(id.into()).or_insert(next))
        });
        let [Some(u), Some(v)] = [numbers.next(), numbers.next()] else {
            let node = self.numbers[&element.ids[0]];
            self.names.extend(value.map(|name| (node, name.to_owned())));
            return Ok(());
        };
        self.ends[0].push(u);
        self.ends[1].push(v);
        let weight = value.map(|it| Number::parse(it.trim().as_bytes())).transpose();
        self.weights.extend(weight.map_err(|why| format!("the weight {why}"))?);
        Ok(())
    }

    fn into_arcs(self, has_weights: bool) -> Result<Arcs, Message> {
        let Self { numbers, mut names, ends: [u, v], .. } = self;
        limits::check_sizes(numbers.len() as u64, u.len() as u64)?;
        let integers = self
            .weights
            .iter()
            .map(|it| if let Number::Integer(it) = it { Some(*it) } else { None });
        let values = match integers.collect::<Option<_>>() {
            Some(integers) => Values::Integers(integers),
            None => Values::F64(self.weights.iter().map(|it| it.exact_f64()).collect::<Option<_>>().ok_or(
                "some weights are decimals, and another is an integer that no 64-bit float holds exactly",
            )?),
        };
        let weights = match has_weights {
            true => {
                weights(Array { shape: vec![u.len()], is_column_major: false, values }, "weight")?
            }
            false => Weights::U32(vec![1; u.len()].into()),
        };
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
        Ok(arcs)
    }
}
