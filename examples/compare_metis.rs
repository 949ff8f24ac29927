//! Prints our partitions of a graph beside plain METIS's.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use mst_cluster::color::Adjacency;
use mst_cluster::io::graph;
use mst_cluster::io::source::Source;
use mst_cluster::memory::HugePageAllocator;
use mst_cluster::model::{Goal, Graph};
use mst_cluster::progress::Silent;
use mst_cluster_partition::{self as partitioner, Cost, EdgeList};

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator;

const COST: Cost = Cost { per_vertex: 24, per_edge: 24 };

type Outcome<T> = Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Options {
    graph: PathBuf,

    #[arg(long, default_value_t = 8)]
    parts: u32,

    /// Take all locality out of the vertex numbers first
    #[arg(long)]
    shuffle: bool,
}

fn main() -> Outcome<()> {
    let Options { graph, parts, shuffle } = Options::parse();
    let source = Source::open(&graph, &Silent)?;
    let graph = graph::read(&source, &Default::default(), Goal::Minimum, &Silent)?.graph;
    let graph = if shuffle { shuffled(&graph)? } else { graph };
    let edges = EdgeList { vertex_count: graph.vertex_count(), u: graph.u(), v: graph.v() };

    println!("method       seconds   cut edges  imbalance");
    let report = |name: &str, method: &dyn Fn() -> Outcome<Vec<u32>>| -> Outcome<()> {
        let start = Instant::now();
        let (part, seconds) = (method()?, start.elapsed().as_secs_f64());
        let quality = partitioner::quality(edges, &part, parts, COST);
        let (cut, percent) = (quality.cut_edges, 100.0 * quality.imbalance);
        println!("{name:<11} {seconds:>8.3} {cut:>11} {percent:>9.2}%");
        Ok(())
    };
    report("metis", &|| Ok(partitioner::metis(edges, parts, COST)?))?;
    report("range", &|| Ok(partitioner::ranges(edges, parts, COST)?))?;

    let (lists, mut offsets, mut targets) = (Adjacency::of(&graph), vec![0], Vec::new());
    for vertex in 0..graph.vertex_count() {
        targets.extend(lists.neighbours(vertex).iter().map(|end| end.cast_signed()));
        offsets.push(targets.len().try_into()?);
    }
    report("plain METIS", &|| {
        let mut part = vec![0; graph.vertex_count() as usize];
        metis::Graph::new(1, parts.try_into()?, &offsets, &targets)?.part_kway(&mut part)?;
        Ok(part.into_iter().map(i32::cast_unsigned).collect())
    })
}

/// With new vertex numbers, and the edges in their order.
fn shuffled(graph: &Graph) -> Result<Graph, String> {
    let mut numbers: Vec<u32> = (0..graph.vertex_count()).collect();
    for last in 1..numbers.len() {
        numbers.swap(last, mst_cluster::model::mix(last as u64) as usize % (last + 1));
    }
    let renumbered = |(&u, &v): (&u32, &u32)| {
        let (u, v) = (numbers[u as usize], numbers[v as usize]);
        (u.min(v), u.max(v), 1u32)
    };
    let mut edges: Vec<_> = graph.u().iter().zip(graph.v()).map(renumbered).collect();
    edges.sort_unstable();
    Graph::from_edges(graph.vertex_count(), &edges)
}
