//! Graphs that are hard in different ways, and Kruskal's algorithm to judge them by.

use mst_cluster::{Forest, Goal, Graph, Partition, Weight, Weights};
use mst_cluster_arrays::mix;
use mst_cluster_partition::{Cost, EdgeList};
use proptest::prelude::*;

use crate::support::Folder;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Sparse,
    Dense,
    Chain,
    Star,
    Grid,
    Islands,
}

#[derive(Clone, Copy, Debug)]
pub enum Weighting {
    Equal,
    FewValues,
    Rising,
    Falling,
    AnyU32,
    ExtremeU32,
    ExtremeI64,
    /// Apart only in their lowest bits, with outliers that stretch the range.
    CloseI64,
    ExtremeF64,
    CloseF64,
}

pub const SHAPES: [Shape; 6] =
    [Shape::Sparse, Shape::Dense, Shape::Chain, Shape::Star, Shape::Grid, Shape::Islands];

pub const WEIGHTINGS: [Weighting; 10] = {
    use Weighting::*;
    [
        Equal, FewValues, Rising, Falling, AnyU32, ExtremeU32, ExtremeI64, CloseI64, ExtremeF64,
        CloseF64,
    ]
};

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub shape: Shape,
    pub weighting: Weighting,
    pub vertices: u32,
    pub seed: u64,
}

pub fn cases(most_vertices: u32) -> impl Strategy<Value = Case> {
    let vertices = prop_oneof![1..40u32, 1..most_vertices];
    (prop::sample::select(&SHAPES), prop::sample::select(&WEIGHTINGS), vertices, any::<u64>())
        .prop_map(|(shape, weighting, vertices, seed)| Case { shape, weighting, vertices, seed })
}

pub fn goals() -> impl Strategy<Value = Goal> {
    prop::sample::select(&[Goal::Minimum, Goal::Maximum])
}

impl Case {
    pub fn graph(self) -> Graph<'static> {
        let n = self.vertices;
        let draw = |item: u32, stream: u64| mix(mix(self.seed ^ stream) ^ u64::from(item));
        let vertex = |item, stream| (draw(item, stream) % u64::from(n)) as u32;
        let side = n.isqrt();
        let (u, v): (Vec<_>, Vec<_>) = match self.shape {
            Shape::Sparse => (0..n + n / 4).map(|i| (vertex(i, 1), vertex(i, 2))).unzip(),
            Shape::Dense => (0..n * 9).map(|i| (vertex(i, 1), vertex(i, 2))).unzip(),
            Shape::Chain => (1..n).map(|i| (i - 1, i)).unzip(),
            Shape::Star => (0..n).map(|i| (vertex(0, 1), i)).unzip(),
            Shape::Grid => (0..n)
                .flat_map(|i| [1, side, side + 1].map(|step| (i, (i + step).min(n - 1))))
                .unzip(),
            Shape::Islands => (0..3 * n)
                .map(|i| (vertex(i, 1), (vertex(i, 1) ^ (vertex(i, 2) % 8)).min(n - 1)))
                .unzip(),
        };
        let edges = 0..u.len() as u32;
        let bits = edges.clone().map(|edge| draw(edge, 3));
        fn one_of<W: Weight>(bits: impl Iterator<Item = u64>, values: &[W]) -> Weights<'static> {
            W::wrap(bits.map(|bits| values[bits as usize % values.len()]).collect())
        }
        let weights = match self.weighting {
            Weighting::Equal => one_of(bits, &[7u32]),
            Weighting::FewValues => one_of(bits, &[0u32, 1, 2]),
            Weighting::Rising => Weights::U32(edges.collect()),
            Weighting::Falling => Weights::U32(edges.rev().collect()),
            Weighting::AnyU32 => Weights::U32(bits.map(|bits| bits as u32).collect()),
            Weighting::ExtremeU32 => one_of(bits, &[0, 1 << 31, u32::MAX - 1, u32::MAX]),
            Weighting::ExtremeI64 => {
                one_of(bits, &[i64::MIN, i64::MIN + 1, -1, 0, 1, i64::MAX - 1, i64::MAX])
            }
            Weighting::CloseI64 => Weights::I64(
                bits.map(|bits| {
                    if bits % 500 == 0 { bits as i64 } else { (1 << 53) + (bits >> 54) as i64 }
                })
                .collect(),
            ),
            Weighting::ExtremeF64 => one_of(
                bits,
                &[f64::NEG_INFINITY, f64::MIN, -5e-324, -0.0, 0.0, 5e-324, f64::MAX, f64::INFINITY],
            ),
            Weighting::CloseF64 => Weights::F64(
                bits.map(|bits| {
                    if bits % 50 == 0 { -1e300 } else { 1.0 + (bits >> 50) as f64 * f64::EPSILON }
                })
                .collect(),
            ),
        };
        Graph::new(n, u, v, Some(weights)).unwrap()
    }
}

/// Partitions from good to hostile.
#[derive(Clone, Copy, Debug)]
pub enum Splitting {
    Metis,
    Ranges,
    Random,
    /// Ranges, with a few vertices astray.
    Ragged,
    /// One large part, one small, and the rest empty.
    Lopsided,
}

pub fn splittings() -> impl Strategy<Value = Splitting> {
    use Splitting::*;
    prop::sample::select(&[Metis, Ranges, Random, Ragged, Lopsided])
}

impl Splitting {
    pub fn of(self, graph: &Graph, count: u32) -> Partition {
        let vertices = graph.vertex_count();
        let edges = EdgeList { vertex_count: vertices, u: graph.u(), v: graph.v() };
        let cost = Cost { per_vertex: 16, per_edge: 29 };
        let random = |vertex: u32| (mix(vertex.into()) % u64::from(count)) as u32;
        let each = |part: &dyn Fn(u32) -> u32| (0..vertices).map(part).collect();
        let part = match self {
            Self::Metis => {
                crate::support::Backend::Cpu
                    .engine()
                    .load(graph)
                    .unwrap()
                    .partition(count)
                    .unwrap()
                    .part
            }
            Self::Ranges => mst_cluster_partition::ranges(edges, count, cost).unwrap(),
            Self::Random => each(&random),
            Self::Ragged => each(&|v| if v % 31 == 0 { random(v) } else { v * count / vertices }),
            Self::Lopsided => each(&|v| if v < vertices / 10 { 0 } else { count - 1 }),
        };
        Partition { count, part }
    }
}

pub fn generated(kind: &str, vertices: u32) -> Graph<'static> {
    let folder = Folder::new();
    folder.summary(&format!("generate {kind} --vertices {vertices} --seed 3 -o g.h5"));
    Graph::read(folder.path("g.h5"), &Default::default()).unwrap()
}

/// These edges as a forest, whether or not they are one.
pub fn forest_of(graph: &Graph, goal: Goal, edges: &[usize]) -> Forest {
    fn pick<T: Copy>(all: &[T], edges: &[usize]) -> Vec<T> {
        edges.iter().map(|&edge| all[edge]).collect()
    }
    let (u, v) = (pick(graph.u(), edges), pick(graph.v(), edges));
    // Each vertex leads to a lower one of its component, if there is one.
    let mut components = Vec::from_iter(0..graph.vertex_count());
    for (mut a, mut b) in u.iter().copied().zip(v.iter().copied()) {
        while a != b {
            (a, b) = (a.max(b), a.min(b));
            let lower = components[a as usize];
            components[a as usize] = lower.min(b);
            a = if lower == a { b } else { lower };
        }
    }
    let mut numbers = 0..;
    for vertex in 0..components.len() {
        let lower = components[vertex] as usize;
        components[vertex] =
            if lower == vertex { numbers.next().unwrap() } else { components[lower] };
    }
    let weights = match graph.weights() {
        Weights::U32(all) => Weight::wrap(pick(all, edges)),
        Weights::I64(all) => Weight::wrap(pick(all, edges)),
        Weights::F64(all) => Weight::wrap(pick(all, edges)),
    };
    let records = edges.iter().map(|&edge| edge as u64).collect();
    Forest { goal, u, v, weights, records, components }
}

#[track_caller]
pub fn assert_is_kruskals(graph: &Graph, found: Forest) {
    let right = forest_of(graph, found.goal, &kruskal(graph, found.goal));
    // A file's records count its self-loops too.
    let has_records = *graph
        == Graph::new(graph.vertex_count(), graph.u(), graph.v(), Some(graph.weights().clone()))
            .unwrap();
    assert!(
        found
            == Forest {
                records: if has_records { right.records } else { found.records.clone() },
                ..right
            }
    );
}

/// The forest's edges, ascending.
pub fn kruskal(graph: &Graph, goal: Goal) -> Vec<usize> {
    let mut order: Vec<usize> = (0..graph.edge_count()).collect();
    order.sort_by(|&a, &b| {
        let (first, second) = if goal == Goal::Minimum { (a, b) } else { (b, a) };
        match graph.weights() {
            Weights::U32(all) => all[first].cmp(&all[second]),
            Weights::I64(all) => all[first].cmp(&all[second]),
            Weights::F64(all) => all[first].partial_cmp(&all[second]).unwrap(),
        }
    });
    let mut parents: Vec<u32> = (0..graph.vertex_count()).collect();
    order.retain(|&edge| {
        let [a, b] = [graph.u()[edge], graph.v()[edge]].map(|mut vertex| {
            while parents[vertex as usize] != vertex {
                parents[vertex as usize] = parents[parents[vertex as usize] as usize];
                vertex = parents[vertex as usize];
            }
            vertex
        });
        parents[a as usize] = b;
        a != b
    });
    order.sort_unstable();
    order
}
