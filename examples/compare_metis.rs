//! Prints our partition of a graph beside plain METIS's: `compare_metis GRAPH [PARTS]`.

use std::error::Error;
use std::time::Instant;

use mst_cluster::{Engine, Graph, HugePageAllocator, ReadOptions};

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: drop };

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let graph = Graph::read(arguments.next().ok_or("name a graph")?, &ReadOptions::default())?;
    let parts: u32 = arguments.next().map_or(Ok(8), |count| count.parse())?;
    let edges = || graph.u().iter().zip(graph.v()).map(|(&u, &v)| (u as usize, v as usize));
    let report = |name: &str, start: Instant, part: &[u32]| {
        let seconds = start.elapsed().as_secs_f64();
        let cut = edges().filter(|&(u, v)| part[u] != part[v]).count();
        println!("{name:<11} {seconds:>8.3} s {cut:>11} cut edges");
    };

    let engine = Engine::builder().build()?;
    report("ours", Instant::now(), &engine.load(&graph)?.partition(parts)?.part);

    let mut arcs = Vec::from_iter(edges().flat_map(|(u, v)| [(u, v as i32), (v, u as i32)]));
    arcs.sort_unstable();
    arcs.dedup();
    let first_arc = |vertex| arcs.partition_point(|arc| arc.0 < vertex) as i32;
    let offsets = Vec::from_iter((0..=graph.vertex_count() as usize).map(first_arc));
    let targets = Vec::from_iter(arcs.iter().map(|arc| arc.1));
    let (start, mut part) = (Instant::now(), vec![0; graph.vertex_count() as usize]);
    metis::Graph::new(1, parts.try_into()?, &offsets, &targets)?.part_kway(&mut part)?;
    report("plain METIS", start, bytemuck::cast_slice(&part));
    Ok(())
}
