//! Points whose only known distances are the edges of a graph, such as a sparse matrix holds.

use rayon::prelude::*;

use crate::message::Advise;
use crate::model::{Graph, Neighbours, ROUNDING, Weights, not_zero_on_diagonal};
use crate::{Error, Result};

#[derive(Clone, Copy)]
struct Link {
    point: u32,
    other: u32,
    distance: f64,
}

/// Refuses what cannot be distances.
pub fn check_sparse_distances(graph: &Graph) -> Result<()> {
    let distances = graph.weights().to_f64();
    let edges = || graph.u().iter().zip(graph.v()).zip(&distances);
    let finite = distances.iter().filter(|it| it.is_finite());
    let noise = ROUNDING * finite.fold(0.0, |most, it| it.abs().max(most));
    let odd_loop = edges().find(|((u, v), it)| u == v && it.is_finite() && it.abs() > noise);
    if let Some(((&row, _), &entry)) = odd_loop {
        return Err(Error::Refused(not_zero_on_diagonal(row as usize, entry)));
    }
    match edges().find(|&((u, v), &distance)| u != v && distance < 0.0) {
        Some(((u, v), distance)) => Err(Error::refused(format!(
            "a distance is not negative, and that between {u} and {v} is {distance}"
        ))),
        None => Ok(()),
    }
}

/// Each point's links, nearest first. Where a pair has several distances, the shortest wins.
pub struct SparseDistances<'a> {
    graph: &'a Graph<'a>,
    distances: Vec<f64>,
    links: Vec<Link>,
}

impl<'a> SparseDistances<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Self {
        let distances = graph.weights().to_f64();
        let both_ways = |((&u, &v), &distance): ((&u32, &u32), &f64)| {
            [(u, v), (v, u)].map(|(point, other)| Link { point, other, distance })
        };
        let edges = graph.u().par_iter().zip(graph.v()).zip(&distances);
        let mut links: Vec<Link> =
            edges.filter(|((u, v), _)| u != v).flat_map_iter(both_ways).collect();
        let by_distance = |a: &Link, b: &Link| (a.distance + 0.0).total_cmp(&(b.distance + 0.0));
        links.par_sort_unstable_by(|a, b| {
            (a.point, a.other).cmp(&(b.point, b.other)).then(by_distance(a, b))
        });
        links.dedup_by_key(|link| (link.point, link.other));
        links.par_chunk_by_mut(|a, b| a.point == b.point).for_each(|own| own.sort_by(by_distance));
        Self { graph, distances, links }
    }

    fn links_of(&self, point: u32) -> &[Link] {
        let start = self.links.partition_point(|link| link.point < point);
        let rest = &self.links[start..];
        &rest[..rest.iter().take_while(|link| link.point == point).count()]
    }

    pub(super) fn count(&self) -> u32 {
        self.graph.vertex_count()
    }

    /// The others that a point is linked to, with their distances, none of which is -0.
    pub(super) fn row(&self, point: u32) -> impl Iterator<Item = (u32, f64)> {
        self.links_of(point).iter().map(|link| (link.other, link.distance + 0.0))
    }

    /// The first point with fewer than `k` links is an error, which advises to lower `key`.
    fn check_have(&self, k: usize, key: &'static str) -> Result<()> {
        let points = (0..self.graph.vertex_count()).into_par_iter();
        let Some(point) = points.find_first(|&point| self.links_of(point).len() < k) else {
            return Ok(());
        };
        let known = self.links_of(point).len();
        let cause = format!("this takes {k} distances of each point, and row {point} has {known}");
        Err(Error::Refused(cause.advise("lower", key)))
    }

    pub fn neighbours(&self, k: usize) -> Result<Neighbours> {
        self.check_have(k, "k")?;
        let nearest = (0..self.graph.vertex_count()).flat_map(|point| &self.links_of(point)[..k]);
        let (index, distance) = nearest.map(|link| (link.other, link.distance)).unzip();
        Ok(Neighbours { k, index, distance })
    }

    /// The graph of mutual reachability, and the core distances. `min_samples` is above 1.
    pub fn reachability(&self, min_samples: usize) -> Result<(Graph<'static>, Vec<f64>)> {
        self.check_have(min_samples - 1, "min_samples")?;
        let (graph, core) = (self.graph, |point| self.links_of(point)[min_samples - 2].distance);
        let cores: Vec<f64> = (0..graph.vertex_count()).into_par_iter().map(core).collect();
        let reach = |((&u, &v), distance): ((&u32, &u32), &f64)| {
            distance.max(cores[u as usize]).max(cores[v as usize])
        };
        let weights = graph.u().par_iter().zip(graph.v()).zip(&self.distances).map(reach).collect();
        let weights = Some(Weights::F64(weights));
        let edges =
            Graph::new(graph.vertex_count(), graph.u().to_vec(), graph.v().to_vec(), weights)?
                .edges;
        let (labels, records) = (graph.labels.clone(), graph.records.clone());
        Ok((Graph { edges, labels, records, shape: graph.shape }, cores))
    }
}
