//! Single linkage: a forest's edges in the order in which they merge clusters.

use rayon::prelude::*;

use super::tuning::LOOK_AHEAD;
use crate::message::Advise;
use crate::model::{Forest, Goal, Weight, prefetch};
use crate::{Error, Result, with_weights};

/// Where single linkage stops merging.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// When this many clusters are left.
    Clusters(u64),
    /// After the merges at this height.
    Height(f64),
}

pub struct Dendrogram {
    points: u32,
    goal: Goal,
    merges: Vec<Merge>,
}

#[derive(Clone, Copy)]
struct Merge {
    height: f64,
    ends: [u32; 2],
}

impl Dendrogram {
    /// Equal weights merge in the forest's order.
    pub fn of(forest: &Forest) -> Self {
        let goal = forest.goal;
        let merges = with_weights!(&forest.weights, weights => {
            let keys = weights.par_iter().enumerate().map(|(row, &weight)| (goal.key(weight), row));
            let mut order: Vec<(u64, usize)> = keys.collect();
            order.par_sort_unstable();
            let merge = |&(_, row): &(u64, usize)| Merge {
                height: weights[row].to_f64(),
                ends: [forest.u[row], forest.v[row]],
            };
            order.par_iter().map(merge).collect()
        });
        Self { points: forest.components.len() as u32, goal, merges }
    }

    pub fn cut(&self, cut: Cut) -> Result<Vec<i64>> {
        let (most, least) =
            (u64::from(self.points), u64::from(self.points) - self.merges.len() as u64);
        let made = match cut {
            Cut::Clusters(count) if (least..=most).contains(&count) => (most - count) as usize,
            Cut::Clusters(count) => {
                let cause = format!(
                    "{most} points in {least} connected pieces make from {least} to {most} clusters, not {count}"
                );
                return Err(Error::Refused(cause.advise("change", "clusters")));
            }
            Cut::Height(height) => self
                .merges
                .partition_point(|merge| self.goal.key(merge.height) <= self.goal.key(height)),
        };
        Ok(super::components(self.points, self.merges[..made].par_iter().map(|merge| merge.ends)))
    }

    /// As SciPy's `linkage` returns it. Separate trees are merged last, at infinite height.
    pub fn matrix(&self) -> Vec<[f64; 4]> {
        let mut clusters = Clusters::new(self.points);
        for (index, merge) in self.merges.iter().enumerate() {
            if let (Some(next), Some(later)) =
                (self.merges.get(index + LOOK_AHEAD / 2), self.merges.get(index + LOOK_AHEAD))
            {
                later.ends.iter().for_each(|&end| prefetch(&clusters.nodes[end as usize]));
                next.ends.iter().for_each(|&end| {
                    prefetch(&clusters.nodes[clusters.nodes[end as usize].parent as usize])
                });
            }
            clusters.merge(merge.ends, merge.height);
        }
        let height = if self.goal == Goal::Minimum { f64::INFINITY } else { f64::NEG_INFINITY };
        for point in 1..self.points {
            if clusters.rows.len() + 1 == self.points as usize {
                break;
            }
            clusters.merge([0, point], height);
        }
        clusters.rows
    }
}

/// Union by size, with each root's number in the linkage.
struct Clusters {
    nodes: Vec<Node>,
    rows: Vec<[f64; 4]>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: u32,
    size: u32,
    number: u64,
}

impl Clusters {
    fn new(points: u32) -> Self {
        let nodes = (0..points)
            .into_par_iter()
            .map(|parent| Node { parent, size: 1, number: parent.into() })
            .collect();
        Self { nodes, rows: Vec::with_capacity(points as usize) }
    }

    fn root(&mut self, mut point: u32) -> usize {
        while self.nodes[point as usize].parent != point {
            let grandparent = self.nodes[self.nodes[point as usize].parent as usize].parent;
            self.nodes[point as usize].parent = grandparent;
            point = grandparent;
        }
        point as usize
    }

    /// Does nothing if the ends are already together.
    fn merge(&mut self, ends: [u32; 2], height: f64) {
        let [a, b] = ends.map(|end| self.root(end));
        if a == b {
            return;
        }
        let (small, large) = if self.nodes[a].size < self.nodes[b].size { (a, b) } else { (b, a) };
        let (numbers, size) =
            ([a, b].map(|root| self.nodes[root].number), self.nodes[a].size + self.nodes[b].size);
        self.nodes[small].parent = large as u32;
        self.nodes[large] = Node {
            parent: large as u32,
            size,
            number: (self.nodes.len() + self.rows.len()) as u64,
        };
        self.rows.push([
            numbers[0].min(numbers[1]) as f64,
            numbers[0].max(numbers[1]) as f64,
            height,
            size.into(),
        ]);
    }
}
