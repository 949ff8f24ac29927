//! Checks a forest against its input by the cycle property, sharing no code with the solvers.
//!
//! A forest is the answer exactly when every other edge closes a cycle on which it comes last, in
//! the order of weight and then record.

use std::cmp::Ordering;

use rayon::prelude::*;

use crate::model::{Forest, Goal, Graph, Records, Weight, Weights};

/// The error is a counterexample.
pub fn check(input: &Graph, forest: &Forest, goal: Goal) -> Result<(), String> {
    match (input.edges.weights(), &forest.weights) {
        (Weights::U32(all), Weights::U32(kept)) => check_typed(input, all, forest, kept, goal),
        (Weights::I64(all), Weights::I64(kept)) => check_typed(input, all, forest, kept, goal),
        (Weights::F64(all), Weights::F64(kept)) => check_typed(input, all, forest, kept, goal),
        _ => Err("the forest's weights are not of the input's type".into()),
    }
}

fn check_typed<W: Weight>(
    input: &Graph,
    weights: &[W],
    forest: &Forest,
    forest_weights: &[W],
    goal: Goal,
) -> Result<(), String> {
    let (u, v) = (input.edges.u(), input.edges.v());
    let describe = |edge: usize| {
        let record = match &*input.records {
            Records::All => edge,
            Records::Listed(records) => records[edge] as usize,
            Records::Kept(kept) => kept.ones().nth(edge).unwrap_or(edge),
        };
        let (from, to) = (input.labels.of(u[edge]), input.labels.of(v[edge]));
        format!("record {record} ({from} to {to}, weight {})", weights[edge])
    };

    let edges = edges_of_records(input, &forest.records)?;
    if [forest.u.len(), forest.v.len(), forest_weights.len()] != [edges.len(); 3] {
        return Err("the forest's columns differ in length".into());
    }
    let differs = |&(row, &edge): &(usize, &usize)| {
        (forest.u[row], forest.v[row], forest_weights[row]) != (u[edge], v[edge], weights[edge])
    };
    if let Some((row, &edge)) = edges.par_iter().enumerate().find_first(differs) {
        return Err(format!("row {row} of the forest differs from {}", describe(edge)));
    }

    let compare = |a: &(W, usize), b: &(W, usize)| {
        let by_weight = a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal);
        if goal == Goal::Maximum { by_weight.reverse() } else { by_weight }.then(a.1.cmp(&b.1))
    };
    let mut sorted: Vec<(W, usize)> =
        edges.into_par_iter().map(|edge| (weights[edge], edge)).collect();
    sorted.par_sort_unstable_by(compare);
    let mut merges = Merges::new(input.edges.vertex_count());
    for (step, &(_, edge)) in sorted.iter().enumerate() {
        if !merges.join(u[edge], v[edge], step as u32) {
            return Err(format!("{} closes a cycle in the forest", describe(edge)));
        }
    }

    let fault =
        (0..u.len()).into_par_iter().filter(|&edge| u[edge] != v[edge]).find_map_first(|edge| {
            let Some(step) = merges.joining_step(u[edge], v[edge]) else {
                return Some(format!("{} joins two trees of the forest", describe(edge)));
            };
            let last = &sorted[step as usize];
            (compare(&(weights[edge], edge), last) == Ordering::Less)
                .then(|| format!("{} should replace {}", describe(edge), describe(last.1)))
        });
    fault.map_or_else(|| check_components(&merges, &forest.components), Err)
}

fn edges_of_records(input: &Graph, records: &[u64]) -> Result<Vec<usize>, String> {
    if let Some(pair) = records.windows(2).find(|pair| pair[0] >= pair[1]) {
        return Err(format!("the forest lists record {} after record {}", pair[1], pair[0]));
    }
    let missing = |record| format!("the forest has record {record}, which is no edge of the input");
    match &*input.records {
        Records::All => match records.last() {
            Some(&last) if last >= input.edges.edge_count() as u64 => Err(missing(last)),
            _ => Ok(records.iter().map(|&record| record as usize).collect()),
        },
        Records::Listed(listed) => records
            .iter()
            .map(|record| listed.binary_search(record).map_err(|_| missing(*record)))
            .collect(),
        Records::Kept(kept) => {
            let mut kept = kept.ones().enumerate();
            let edge_of = |&record: &u64| {
                let found = kept.find(|&(_, number)| number as u64 == record);
                found.map(|(edge, _)| edge).ok_or_else(|| missing(record))
            };
            records.iter().map(edge_of).collect()
        }
    }
}

pub(crate) fn check_components(merges: &Merges, components: &[u32]) -> Result<(), String> {
    let vertices = merges.nodes.len();
    if components.len() != vertices {
        return Err(format!(
            "there are {} component numbers for {vertices} vertices",
            components.len()
        ));
    }
    let mut number_of_root = vec![NEVER; vertices];
    let mut count = 0;
    for (vertex, &given) in components.iter().enumerate() {
        let number = &mut number_of_root[merges.root(vertex as u32) as usize];
        if *number == NEVER {
            *number = count;
            count += 1;
        }
        if given != *number {
            return Err(format!("vertex index {vertex} is in component {number}, not {given}"));
        }
    }
    Ok(())
}

const NEVER: u32 = u32::MAX;

/// Union by size without path compression: the trees stay shallow, and remember the step at which
/// each node got its parent.
pub(crate) struct Merges {
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    size: u32,
    step: u32,
}

impl Merges {
    pub(crate) fn new(vertices: u32) -> Self {
        Self { nodes: (0..vertices).map(|parent| Node { parent, size: 1, step: NEVER }).collect() }
    }

    pub(crate) fn root(&self, mut node: u32) -> u32 {
        while self.nodes[node as usize].step != NEVER {
            node = self.nodes[node as usize].parent;
        }
        node
    }

    pub(crate) fn join(&mut self, a: u32, b: u32, step: u32) -> bool {
        let mut roots = [self.root(a) as usize, self.root(b) as usize];
        roots.sort_by_key(|&root| self.nodes[root].size);
        let [small, large] = roots;
        if small != large {
            self.nodes[large].size += self.nodes[small].size;
            self.nodes[small].parent = large as u32;
            self.nodes[small].step = step;
        }
        small != large
    }

    /// The step that first connected two vertices: the last edge on the path between them.
    pub(crate) fn joining_step(&self, mut a: u32, mut b: u32) -> Option<u32> {
        let mut step = NEVER;
        while a != b {
            if self.nodes[a as usize].step > self.nodes[b as usize].step {
                std::mem::swap(&mut a, &mut b);
            }
            Node { parent: a, step, .. } = self.nodes[a as usize];
            if step == NEVER {
                return None;
            }
        }
        Some(step)
    }
}
