//! One level of coarsening. Each vertex chooses a neighbour, the trees of choices become
//! clusters, and the clusters become vertices. Roads and meshes shrink about threefold.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::graph::{Adjacency, Edge, Graph, pack, unpack};
use crate::hash::hash;
use crate::tuning::{ISOLATED_RUN, POINTER_JUMPS, RATING_NOISE, TASK_ITEMS};
use mst_cluster_arrays::{Buckets, split_by_counts, starts, tasks};

/// The coarser graph, and the vertex in it that each vertex of `graph` went into. Only single
/// vertices outweigh `most_load`.
pub fn coarsen(graph: &Graph, most_load: u64) -> (Graph, Vec<u32>) {
    let (cluster, loads, sizes) = pack_clusters(graph, tree_roots(graph), most_load);
    let adjacency = contract(&graph.adjacency, &cluster, loads.len());
    (Graph { adjacency, loads, sizes: Some(sizes) }, cluster)
}

/// Heavy edges between light vertices go first, which keeps clusters compact and even. Both ends
/// of an edge rank it alike, so the only cycles of choices are mutual pairs.
fn choose_neighbours(graph: &Graph) -> Vec<u32> {
    let lightness: Vec<f32> = graph.loads.par_iter().map(|&load| 1.0 / load as f32).collect();
    let salt = graph.loads.len() as u64;
    let rank = |Edge { from, to, weight }: Edge, pair_lightness: f32| {
        let draw = hash(pack(from.min(to), from.max(to)) ^ salt);
        let noise = 1.0 + draw as f32 * (RATING_NOISE / u32::MAX as f32);
        // Positive floats order as their bits do.
        pack((weight as f32 * noise * pair_lightness).to_bits(), to)
    };
    let mut chosen = vec![0; graph.loads.len()];
    chosen.par_chunks_mut(TASK_ITEMS).enumerate().for_each(|(task, chosen)| {
        let vertices = task * TASK_ITEMS..task * TASK_ITEMS + chosen.len();
        let if_isolated = |vertex| pack(0, vertex as u32 / ISOLATED_RUN * ISOLATED_RUN);
        let mut best: Vec<u64> = vertices.clone().map(if_isolated).collect();
        let mut far_lightness = Vec::new();
        graph.adjacency.for_each_batch(vertices.clone(), |arcs| {
            far_lightness.extend(arcs.iter().map(|arc| lightness[arc.to as usize]));
            for (&arc, far) in arcs.iter().zip(far_lightness.drain(..)) {
                let best = &mut best[arc.from as usize - vertices.start];
                *best = rank(arc, lightness[arc.from as usize] * far).max(*best);
            }
        });
        chosen.iter_mut().zip(best).for_each(|(chosen, best)| *chosen = unpack(best).1);
    });
    chosen
}

/// The root of each vertex's tree of choices, or in a very deep tree a nearer ancestor.
fn tree_roots(graph: &Graph) -> Vec<u32> {
    let mut spare = choose_neighbours(graph);
    let break_pair = |(&chosen, vertex): (&u32, u32)| {
        let is_root = (spare[chosen as usize] == vertex) & (vertex < chosen);
        std::hint::select_unpredictable(is_root, vertex, chosen)
    };
    let mut parent: Vec<u32> =
        spare.par_iter().zip(graph.adjacency.vertices()).map(break_pair).collect();
    for _ in 0..POINTER_JUMPS {
        parent.par_iter().map(|&up| parent[up as usize]).collect_into_vec(&mut spare);
        std::mem::swap(&mut parent, &mut spare);
    }
    parent
}

/// The cluster of each vertex, and the load and size of each cluster. A tree heavier than
/// `most_load`, such as a star, fills several clusters in turn.
fn pack_clusters(graph: &Graph, root: Vec<u32>, most_load: u64) -> (Vec<u32>, Vec<u64>, Vec<u32>) {
    let mut buckets = Buckets::gather(root.len(), &tasks(root.len()), |vertices| {
        vertices.clone().map(|vertex| (root[vertex], pack(root[vertex], vertex as u32)))
    });
    let roots_per_bucket = 1 << buckets.bits;
    let mut members = buckets.each_mut();
    let bucket_loads: Vec<Vec<u64>> = (members.par_iter_mut())
        .map(|members| pack_bucket(members, roots_per_bucket, &graph.loads, most_load))
        .collect();

    let counts: Vec<usize> = bucket_loads.iter().map(Vec::len).collect();
    let cluster: Vec<_> = root.into_iter().map(AtomicU32::new).collect();
    let (mut loads, mut sizes) = (vec![0; counts.iter().sum()], vec![0; counts.iter().sum()]);
    let outputs: Vec<_> = split_by_counts(&mut loads, &counts)
        .into_iter()
        .zip(split_by_counts(&mut sizes, &counts))
        .collect();
    (members, starts(counts), &bucket_loads, outputs).into_par_iter().for_each(
        |(members, first, bucket_loads, (loads, sizes))| {
            loads.copy_from_slice(bucket_loads);
            for (number, vertex) in members.iter().copied().map(unpack) {
                cluster[vertex as usize].store(first as u32 + number, Relaxed);
                sizes[number as usize] += graph.size_of(vertex);
            }
        },
    );
    (cluster.into_iter().map(AtomicU32::into_inner).collect(), loads, sizes)
}

/// Replaces the root in each (root, vertex) pair with a cluster number from 0, and returns the
/// clusters' loads.
fn pack_bucket(members: &mut [u64], root_count: usize, loads: &[u64], most_load: u64) -> Vec<u64> {
    // Fetched apart from the branches below, so that the cache misses overlap.
    let member_loads: Vec<u64> =
        members.iter().map(|&pair| loads[unpack(pair).1 as usize]).collect();
    let mut open_cluster = vec![u32::MAX; root_count];
    let mut cluster_loads: Vec<u64> = Vec::new();
    for (member, load) in members.iter_mut().zip(member_loads) {
        let (root, vertex) = unpack(*member);
        let open = &mut open_cluster[root as usize & (root_count - 1)];
        match cluster_loads.get_mut(*open as usize) {
            Some(total) if *total + load <= most_load => *total += load,
            _ => {
                *open = cluster_loads.len() as u32;
                cluster_loads.push(load);
            }
        }
        *member = pack(*open, vertex);
    }
    cluster_loads
}

fn contract(fine: &Adjacency, cluster: &[u32], cluster_count: usize) -> Adjacency {
    let tasks = tasks(cluster.len());
    let edges_between_clusters = |vertices: &Range<usize>| {
        let mut edges = Vec::with_capacity(fine.edge_count() / tasks.len());
        fine.for_each_batch(vertices.clone(), |arcs| {
            let one_way = keep(arcs, |arc| arc.from < arc.to);
            for edge in one_way.iter_mut() {
                (edge.from, edge.to) = (cluster[edge.from as usize], cluster[edge.to as usize]);
            }
            edges.extend_from_slice(keep(one_way, |edge| edge.from != edge.to));
        });
        edges
    };
    let edges: Vec<Vec<Edge>> = tasks.par_iter().map(edges_between_clusters).collect();
    Adjacency::build(cluster_count, &edges, |edges| edges.iter().copied())
}

/// Moves the wanted edges to the front, without a branch to mispredict.
fn keep(edges: &mut [Edge], is_wanted: impl Fn(Edge) -> bool) -> &mut [Edge] {
    let mut kept = 0;
    for index in 0..edges.len() {
        let edge = edges[index];
        edges[kept] = edge;
        kept += usize::from(is_wanted(edge));
    }
    &mut edges[..kept]
}
