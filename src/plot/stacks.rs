//! Equal rows, which a picture shows as one larger vertex.

use crate::model::{Forest, Weights};

/// The vertices that edges of length 0 join.
pub struct Stacks {
    /// Each vertex's stack.
    pub of: Vec<u32>,
    /// The vertices of each stack, ascending.
    pub members: Vec<Vec<u32>>,
    /// The forest between the stacks.
    pub forest: Forest,
}

impl Stacks {
    /// Of a forest of distances. None if no two rows are equal.
    pub fn of(forest: &Forest) -> Option<Self> {
        let weights = forest.weights.to_f64();
        let kept = Vec::from_iter((0..weights.len()).filter(|&it| weights[it] != 0.0));
        if kept.len() == weights.len() {
            return None;
        }
        let (order, parents) = forest.order_from_leaves();
        let (mut of, mut components) = (vec![0; order.len()], Vec::new());
        for &vertex in order.iter().rev() {
            of[vertex] = match parents[vertex] {
                Some((parent, edge)) if weights[edge] == 0.0 => of[parent],
                _ => {
                    components.push(forest.components[vertex]);
                    components.len() as u32 - 1
                }
            };
        }
        let mut members = vec![Vec::new(); components.len()];
        (0..).zip(&of).for_each(|(vertex, &stack)| members[stack as usize].push(vertex));
        let [u, v] = [&forest.u, &forest.v]
            .map(|ends| kept.iter().map(|&it| of[ends[it] as usize]).collect());
        let weights = Weights::F64(kept.iter().map(|&it| weights[it]).collect());
        let records = kept.iter().map(|&it| forest.records[it]).collect();
        Some(Self {
            of,
            members,
            forest: Forest { goal: forest.goal, u, v, weights, records, components },
        })
    }
}

/// The radius of a stack, as a multiple of one row's. Its area grows with its rows, up to a limit.
pub fn growth(rows: usize) -> f64 {
    (rows as f64).sqrt().min(5.0)
}
