//! Seeded graphs. An edge depends only on the seed and its position, never on the thread count.

use rayon::prelude::*;

use super::dice::{Dice, Edge};
use super::{Kind, Recipe};
use crate::model::{Edges, MAX_VERTICES, Weight, mix, split_by_counts};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory};

const TASK: usize = 1 << 16;

impl Recipe {
    pub fn generate(&self, progress: &dyn Progress) -> Result<Edges<'static>> {
        let vertices = self.vertices.get();
        let slots = self.slots().map_err(Error::usage)?;
        let bytes_each = if self.decimal_weights { 16 } else { 12 };
        memory::ensure_fits(
            "the graph",
            u128::from(slots) * bytes_each + 24 * u128::from(vertices),
        )
        .map_err(Error::out_of_memory)?;
        progress.begin("Generating", Amount::Items(slots));
        let dice = Dice::new(self.seed, vertices);
        let stride = slots / u64::from(vertices - 1).max(1);
        let layout = Layout { vertices, slots: slots as usize, progress };
        match self.kind {
            Kind::Road => self.fill(layout, |slot| dice.road(slot)),
            Kind::Mesh => self.fill(layout, |slot| dice.mesh(slot)),
            Kind::Random => self.fill(layout, |slot| Some(dice.random(slot))),
            Kind::Rmat => self.fill(layout, |slot| Some(dice.rmat(slot))),
            Kind::Planted => self.fill(layout, |slot| Some(dice.planted(slot, stride))),
            Kind::Blobs | Kind::Uniform => unreachable!("points have no slots"),
        }
    }

    /// Where the vertices lie, for the kinds of graph that are laid out in the plane.
    pub fn places(&self) -> Option<Vec<[f64; 2]>> {
        let dice = Dice::new(self.seed, self.vertices.get());
        let place = |vertex| <[i64; 2]>::from(dice.place(vertex)).map(|value| value as f64);
        matches!(self.kind, Kind::Road | Kind::Mesh)
            .then(|| (0..self.vertices.get()).into_par_iter().map(place).collect())
    }

    /// How many places there are for an edge.
    fn slots(&self) -> Result<u64, String> {
        let vertices = u64::from(self.vertices.get());
        let most_vertices = if self.kind == Kind::Planted { 1 << 31 } else { MAX_VERTICES.into() };
        if vertices > most_vertices {
            return Err(format!("this kind of graph has at most {most_vertices} vertices"));
        }
        if self.makes_points() || self.dimensions.or(self.clusters).is_some() {
            return Err(
                "`blobs`, `uniform`, dimensions and clusters make points, and this job takes a \
                 graph"
                    .into(),
            );
        }
        match (self.kind, self.edges) {
            (Kind::Road | Kind::Mesh, Some(_)) => {
                Err("the vertices of a road or mesh graph set its edges; give no edge count".into())
            }
            (Kind::Road, None) => Ok(2 * vertices),
            (Kind::Mesh, None) => Ok(3 * vertices),
            (_, None | Some(0)) if vertices == 1 => Ok(0),
            (_, Some(_)) if vertices == 1 => Err("an edge needs two vertices".into()),
            (Kind::Planted, Some(edges)) if edges < vertices - 1 => {
                Err(format!("a planted tree on {vertices} vertices needs {} edges", vertices - 1))
            }
            (_, Some(edges)) => Ok(edges),
            (Kind::Rmat, None) => Ok(16 * vertices),
            (_, None) => Ok(4 * vertices),
        }
    }

    fn fill(
        &self,
        layout: Layout,
        edge: impl Fn(u64) -> Option<Edge> + Sync,
    ) -> Result<Edges<'static>> {
        let has_gaps = matches!(self.kind, Kind::Road | Kind::Mesh);
        let fraction = |slot: u64| (mix(slot ^ !mix(self.seed)) >> 11) as f64 / (1u64 << 53) as f64;
        match self.decimal_weights {
            true => layout.fill(has_gaps, edge, |slot, weight| f64::from(weight) + fraction(slot)),
            false => layout.fill(has_gaps, edge, |_, weight| weight),
        }
    }
}

struct Layout<'a> {
    vertices: u32,
    slots: usize,
    progress: &'a dyn Progress,
}

impl Layout<'_> {
    /// Writes straight into the final arrays, which may be most of the machine's memory.
    fn fill<W: Weight>(
        self,
        has_gaps: bool,
        edge: impl Fn(u64) -> Option<Edge> + Sync,
        weight: impl Fn(u64, u32) -> W + Sync,
    ) -> Result<Edges<'static>> {
        let slots_of =
            |task: usize| (task * TASK..self.slots.min((task + 1) * TASK)).map(|slot| slot as u64);
        let count = |task| {
            if has_gaps { slots_of(task).filter_map(&edge).count() } else { slots_of(task).len() }
        };
        let counts: Vec<usize> =
            (0..self.slots.div_ceil(TASK)).into_par_iter().map(count).collect();
        let total = counts.iter().sum();
        let (mut u, mut v, mut weights) =
            (vec![0; total], vec![0; total], bytemuck::zeroed_vec(total));
        let tasks = (
            split_by_counts(&mut u, &counts),
            split_by_counts(&mut v, &counts),
            split_by_counts(&mut weights, &counts),
        );
        tasks.into_par_iter().enumerate().for_each(|(task, (u, v, weights))| {
            let edges = slots_of(task).filter_map(|slot| Some((slot, edge(slot)?)));
            for (index, (slot, edge)) in edges.enumerate() {
                (u[index], v[index], weights[index]) = (edge.0, edge.1, weight(slot, edge.2));
            }
            self.progress.advance(slots_of(task).len() as u64);
        });
        Edges::new(self.vertices, u, v, W::wrap(weights)).map_err(Error::refused)
    }
}
