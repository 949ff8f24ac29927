//! A forest, a colouring and clusters, on a GPU if there is one.

use mst_cluster::{Effort, Engine, Graph, Hdbscan, Metric, Points};

fn main() -> mst_cluster::Result<()> {
    let engine = Engine::builder().build()?;

    let (u, v, weight) = ([0, 1, 0, 2], [1, 2, 2, 3], [4.0, 1.0, 2.0, 7.5]);
    let graph = engine.load(&Graph::from_slices(4, &u, &v, &weight)?)?;
    println!("forest: {:?}", graph.minimum_spanning_forest()?.into_host()?.records);
    println!("colours: {:?}", graph.color(Effort::Default)?.colors);

    let xy = [0.0, 0.0, 0.1, 0.0, 0.0, 0.1, 5.0, 5.0, 5.1, 5.0, 5.0, 5.1];
    let points = engine.load(&Points::new(&xy, 2, Metric::Euclidean)?)?;
    println!("clusters: {:?}", points.hdbscan(Hdbscan::new(3))?.labels);
    Ok(())
}
