//! The forest of a graph file, on two workers that have 64 MiB each.

use mst_cluster::{Devices, Engine, Graph, ReadOptions, mib};

fn main() -> mst_cluster::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("roads.gr".into());
    let graph = Graph::read(path, &ReadOptions::default())?;
    // `Devices::gpus([0, 1])` gives the same forest.
    let engine = Engine::builder().devices(Devices::CpuWorkers(2)).memory_limit(mib(64)).build()?;
    let forest = engine.load(&graph)?.minimum_spanning_forest()?.into_host()?;
    graph.verify_forest(&forest)?;
    println!("weight {} in {} parts", forest.total_weight(), engine.take_statistics()?.parts);
    Ok(())
}
