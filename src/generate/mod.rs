//! Seeded graphs. An edge depends only on the seed and its position, never on the thread count.

mod dice;
mod points;

use std::num::NonZeroU32;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Graph, MAX_VERTICES, Weight, mix, split_by_counts};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, memory};
use dice::{Dice, Edge};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A connected street map: short edges, about 1.3 a vertex
    Road,
    /// A grid with a random diagonal in each cell
    Mesh,
    /// Edges between uniformly random vertices
    Random,
    /// Power-law degrees (R-MAT, quadrant shares 57/19/19/5)
    Rmat,
    /// Random edges around a known minimum spanning tree, of weight n(n-1)/2
    Planted,
    /// Points in bell-shaped clusters of different widths
    Blobs,
    /// Points spread evenly over the unit cube
    Uniform,
}

#[derive(Clone, Debug, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub kind: Kind,

    /// Number of vertices or points
    #[arg(long, value_name = "N", visible_alias = "points")]
    #[serde(alias = "points")]
    pub vertices: NonZeroU32,

    /// Number of edges, for random, rmat and planted [default: 4 a vertex; rmat: 16]
    #[arg(long, value_name = "M")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edges: Option<u64>,

    /// The same seed gives the same graph on any machine
    #[arg(long, default_value_t)]
    #[serde(default)]
    pub seed: u64,

    /// Add a random fraction to each weight, which makes them f64
    #[arg(long)]
    #[serde(default)]
    pub decimal_weights: bool,

    /// Coordinates of each point [default: 2]
    #[arg(long, value_name = "D")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimensions: Option<NonZeroU32>,

    /// Number of blobs [default: 10]
    #[arg(long, value_name = "C")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<NonZeroU32>,
}

const TASK: usize = 1 << 16;

impl Recipe {
    /// With the default of everything else.
    pub fn new(kind: Kind, vertices: NonZeroU32, seed: u64) -> Self {
        Self {
            kind,
            vertices,
            edges: None,
            seed,
            decimal_weights: false,
            dimensions: None,
            clusters: None,
        }
    }

    pub fn generate(&self, progress: &dyn Progress) -> Result<Graph> {
        let vertices = self.vertices.get();
        let slots = self.slots().map_err(Error::Usage)?;
        let bytes_each = if self.decimal_weights { 16 } else { 12 };
        memory::ensure_fits(
            "the graph",
            u128::from(slots) * bytes_each + 24 * u128::from(vertices),
        )
        .map_err(Error::Refused)?;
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

    fn fill(&self, layout: Layout, edge: impl Fn(u64) -> Option<Edge> + Sync) -> Result<Graph> {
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
    ) -> Result<Graph> {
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
        Graph::new(self.vertices, u, v, W::wrap(weights)).map_err(Error::Refused)
    }
}
