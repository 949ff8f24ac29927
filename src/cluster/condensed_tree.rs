//! HDBSCAN's condensed tree on the host, and the place of new points in it.

use std::ops::Range;

use rayon::prelude::*;

use super::condensed::{Candidate, Choice, Exit};
use super::hdbscan::candidates_and_exits;
use super::selection::select;
use super::{Clustering, Dendrogram, Hdbscan, NOISE};
use crate::device::{Device, NONE};
use crate::model::{Forest, Neighbours};
use crate::{Error, Result};

/// The hierarchy from which HDBSCAN chooses its clusters. Density is the inverse of distance.
pub struct CondensedTree {
    candidates: Vec<Candidate>,
    choices: Vec<Choice>,
    exits: Vec<Exit>,
    /// The label of each selected candidate.
    labels: Vec<i64>,
    /// The candidate of each label.
    selected: Vec<usize>,
    cores: Option<Vec<f64>>,
    min_samples: usize,
}

/// A point or a cluster that leaves a cluster. Clusters are numbered after the points, from the root.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CondensedRow {
    /// The cluster that is left.
    pub parent: u64,
    /// What leaves it.
    pub child: u64,
    /// The density at which it does.
    pub density: f64,
    /// The child's number of points.
    pub size: u64,
}

impl CondensedTree {
    /// From the forest and core distances that HDBSCAN gave with the same `min_samples`.
    pub fn new(forest: &Forest, core_distances: Option<&[f64]>, settings: Hdbscan) -> Result<Self> {
        let points = forest.components.len();
        if points < 2
            || !forest.is_well_formed()
            || core_distances.is_some_and(|cores| cores.len() != points)
        {
            return Err(Error::refused("a condensed tree takes a forest of at least two points"));
        }
        let dendrogram = forest.on_device(Device::host(), |forest| {
            forest.check_suits(Clustering::Hdbscan(settings)).and_then(|()| Dendrogram::of(forest))
        })?;
        let (candidates, exits) = candidates_and_exits(&dendrogram, settings)?;
        let mut tree = Self {
            choices: select(&candidates, settings),
            labels: vec![NOISE; candidates.len()],
            candidates,
            exits,
            selected: Vec::new(),
            cores: core_distances.map(<[f64]>::to_vec),
            min_samples: settings.min_samples.min(points as u64) as usize,
        };
        for point in 0..points {
            let cluster = tree.cluster_of(tree.exits[point]);
            if let Some(cluster) = cluster.filter(|&it| tree.labels[it] == NOISE) {
                tree.labels[cluster] = tree.selected.len() as i64;
                tree.selected.push(cluster);
            }
        }
        Ok(tree)
    }

    /// The clusters' rows, parents first, and then the points'.
    pub fn rows(&self) -> Vec<CondensedRow> {
        let root = self.candidates.len() - 1;
        let number = |candidate| self.number_of(candidate);
        let of_cluster = |(index, it): (usize, &Candidate)| CondensedRow {
            parent: number(it.parent as usize),
            child: number(index),
            density: it.birth,
            size: it.size.into(),
        };
        let of_point = |(child, exit): (u64, &Exit)| CondensedRow {
            parent: number(exit.candidate),
            child,
            density: exit.density,
            size: 1,
        };
        let clusters = self.candidates[..root].iter().enumerate().rev().map(of_cluster);
        clusters.chain((0..).zip(&self.exits).map(of_point)).collect()
    }

    /// Each point's cluster.
    pub fn labels(&self) -> Vec<i64> {
        self.exits
            .par_iter()
            .map(|&exit| self.cluster_of(exit).map_or(NOISE, |it| self.labels[it]))
            .collect()
    }

    /// The number that each cluster has in [`Self::rows`].
    pub fn selected(&self) -> Vec<u64> {
        self.selected.iter().map(|&candidate| self.number_of(candidate)).collect()
    }

    fn number_of(&self, candidate: usize) -> u64 {
        (self.exits.len() + self.candidates.len() - 1 - candidate) as u64
    }

    /// For each cluster, the mean range of densities over which its points stay in it, as a share of the
    /// highest density of all. Copies, whose density is infinite, count as having that one.
    pub fn persistence(&self) -> Vec<f64> {
        let finite = self.exits.iter().map(|it| it.density).filter(|it| it.is_finite());
        let highest = finite
            .chain(self.candidates.iter().map(|it| it.birth))
            .fold(f64::MIN_POSITIVE, f64::max);
        let mut sums = vec![(0.0, 0.0); self.selected.len()];
        for &exit in &self.exits {
            if let Some(cluster) = self.cluster_of(exit) {
                let Candidate { birth, death, .. } = self.candidates[cluster];
                let (sum, count) = &mut sums[self.labels[cluster] as usize];
                (*sum, *count) =
                    (*sum + exit.density.min(death).min(highest) - birth, *count + 1.0);
            }
        }
        sums.into_iter().map(|(sum, count)| sum / count / highest).collect()
    }

    /// For each cluster, the points that stay longest in each of its leaves.
    pub fn exemplars(&self) -> Vec<Vec<u32>> {
        let mut exemplars = vec![Vec::new(); self.selected.len()];
        for (point, &exit) in (0..).zip(&self.exits) {
            let is_last = exit.density == self.choices[exit.candidate].peak;
            if let Some(cluster) = self.cluster_of(exit).filter(|_| is_last) {
                exemplars[self.labels[cluster] as usize].push(point);
            }
        }
        exemplars
    }

    /// How many of the clustered points each new one needs as its neighbours.
    pub fn neighbours_needed(&self) -> usize {
        (2 * self.min_samples).min(self.exits.len())
    }

    /// The label and the membership probability of each new point, from its nearest clustered ones.
    /// The clusters stay as they are, and a clustered point gets its own label again.
    pub fn predict(&self, near: &Neighbours) -> Result<(Vec<i64>, Vec<f64>)> {
        let predict = |exit: Exit| match self.cluster_of(exit) {
            Some(cluster) => (self.labels[cluster], self.strength(cluster, exit.density)),
            None => (NOISE, 0.0),
        };
        Ok(self.place(near)?.map(predict).unzip())
    }

    /// Turns each new point's distances to the nearest exemplar of each cluster, row after row, into its
    /// memberships. A row's sum is the probability that the point is in any cluster.
    pub fn memberships(&self, near: &Neighbours, distances: &mut [f64]) -> Result<()> {
        let (exits, width) = (self.place(near)?, self.selected.len());
        if Some(distances.len()) != exits.len().checked_mul(width) {
            return Err(Error::refused("each point takes a distance to each cluster"));
        }
        let (order, spans) = self.labels_below();
        distances.par_chunks_mut(width.max(1)).zip(exits).for_each(|(row, exit)| {
            // A cluster weighs more the longer the point stays connected to it, and the nearer it is.
            let own = self.cluster_of(exit);
            let (mut heaviest, mut done) = ((0.0, 0.0), spans[exit.candidate].start..0);
            for Exit { candidate, density } in self.ancestry(exit) {
                let span = spans[candidate].clone();
                for place in (span.start..done.start).chain(done.end.max(done.start)..span.end) {
                    let label = order[place];
                    row[label] = (density / row[label]).max(0.0);
                    if row[label] > heaviest.0 {
                        heaviest = (row[label], self.strength(self.selected[label], density));
                    }
                }
                done = span;
            }
            let (most, total) =
                (heaviest.0, own.map_or(heaviest.1, |it| self.strength(it, exit.density)));
            let relative = |weight: f64| if weight == most { 1.0 } else { weight / most };
            let sum: f64 = row.iter().map(|&weight| relative(weight)).sum();
            row.iter_mut().for_each(|weight| *weight = relative(*weight) / sum * total);
        });
        Ok(())
    }

    /// A new point hangs on the neighbour that it reaches first, and leaves no later than that.
    fn place(&self, near: &Neighbours) -> Result<impl IndexedParallelIterator<Item = Exit>> {
        let Neighbours { k, index, distance } = near;
        if *k != self.neighbours_needed()
            || index.len() != distance.len()
            || index.len() % k != 0
            || index.iter().any(|&point| point as usize >= self.exits.len())
        {
            let k = self.neighbours_needed();
            return Err(Error::refused(format!("each point takes {k} of the clustered ones")));
        }
        let core = |point: u32| self.cores.as_ref().map_or(0.0, |cores| cores[point as usize]);
        Ok(index.par_chunks(*k).zip(distance.par_chunks(*k)).map(move |(points, distances)| {
            let reach = |(&point, &distance): (&u32, &f64)| {
                (distance.max(distances[self.min_samples - 1]).max(core(point)), point)
            };
            let nearest =
                points.iter().zip(distances).map(reach).min_by(|a, b| a.0.total_cmp(&b.0));
            let (reach, point) = nearest.expect("there is a neighbour");
            let Exit { mut candidate, density } = self.exits[point as usize];
            let density = density.min(1.0 / reach.abs());
            while let Candidate { birth, parent, .. } = self.candidates[candidate]
                && parent != NONE
                && birth >= density
            {
                candidate = parent as usize;
            }
            Exit { candidate, density }
        }))
    }

    fn cluster_of(&self, exit: Exit) -> Option<usize> {
        let Choice { cluster, least, .. } = self.choices[exit.candidate];
        (cluster != NONE && exit.density >= least).then_some(cluster as usize)
    }

    fn strength(&self, cluster: usize, density: f64) -> f64 {
        let death = self.candidates[cluster].death;
        if density >= death { 1.0 } else { density / death }
    }

    /// Each candidate above a point, and the density up to which the point is connected to all of it.
    fn ancestry(&self, exit: Exit) -> impl Iterator<Item = Exit> {
        let start = match self.choices[exit.candidate].cluster {
            NONE => exit,
            cluster => Exit { candidate: cluster as usize, ..exit },
        };
        std::iter::successors(Some(start), |below| {
            let Candidate { parent, birth, .. } = self.candidates[below.candidate];
            (parent != NONE).then_some(Exit { candidate: parent as usize, density: birth })
        })
    }

    /// The labels in an order that keeps those below any candidate together, and each one's stretch of it.
    fn labels_below(&self) -> (Vec<usize>, Vec<Range<usize>>) {
        let root = self.candidates.len() - 1;
        let mut counts = Vec::from_iter(self.labels.iter().map(|&it| usize::from(it != NOISE)));
        (0..root).for_each(|it| counts[self.candidates[it].parent as usize] += counts[it]);
        let (mut spans, mut next) = (vec![0..counts[root]; root + 1], vec![0; root + 1]);
        for candidate in (0..root).rev() {
            let parent = self.candidates[candidate].parent as usize;
            next[candidate] = next[parent];
            next[parent] += counts[candidate];
            spans[candidate] = next[candidate]..next[parent];
        }
        let mut order = vec![0; self.selected.len()];
        self.selected.iter().enumerate().for_each(|(label, &it)| order[spans[it].start] = label);
        (order, spans)
    }
}
