//! MST-kNN clustering (Inostroza-Ponta 2008): keep the tree edges that join near neighbours, and
//! do the same again in each piece that this leaves.

use rayon::prelude::*;

use super::tuning::LEAST_PIECE_FOR_WORKERS;
use crate::Result;
use crate::device::{Budget, Device};
use crate::engine::Team;
use crate::model::{DisjointSets, Forest};
use crate::points::{Lists, Searcher, Space, Workers};
use crate::progress::{Progress, Silent};

/// Points, ascending, and the tree on them in terms of their places among those.
#[derive(Default)]
struct Piece {
    members: Vec<u32>,
    edges: Vec<[u32; 2]>,
}

pub fn mst_knn(
    team: &Team,
    space: &Space,
    tree: &Forest,
    progress: &dyn Progress,
) -> Result<Vec<i64>> {
    let edges = tree.u.iter().zip(&tree.v).map(|(&u, &v)| [u, v]).collect();
    let (mut open, mut kept) =
        (vec![Piece { members: (0..space.count()).collect(), edges }], Vec::new());
    let host = Device::Cpu(Budget::new(u64::MAX));
    while !open.is_empty() {
        progress.check()?;
        let (large, small): (Vec<_>, Vec<_>) =
            open.into_iter().partition(|piece| piece.members.len() >= LEAST_PIECE_FOR_WORKERS);
        let on_host = |piece: Piece| piece.divide(space, Workers::One(&host), &Silent);
        let mut divided = small.into_par_iter().map(on_host).collect::<Result<Vec<_>>>()?;
        for piece in large {
            divided.push(piece.divide(space, Workers::Team(team), progress)?);
        }
        let (whole, split): (Vec<_>, Vec<_>) =
            divided.into_iter().partition(|pieces| pieces.len() == 1);
        for piece in whole.into_iter().flatten() {
            kept.extend(piece.edges.iter().map(|ends| ends.map(|end| piece.members[end as usize])));
        }
        open = split.into_iter().flatten().collect();
    }
    Ok(super::components(space.count(), kept.into_par_iter()))
}

impl Piece {
    fn divide(self, space: &Space, workers: Workers, progress: &dyn Progress) -> Result<Vec<Self>> {
        let count = self.members.len();
        if count <= 2 {
            return Ok(vec![self]);
        }
        let space = space.subset(&self.members);
        let lists = Searcher::new(&space, workers, progress)
            .nearest(((count as f64).ln() as usize).max(1))?;
        let k = least_connecting_k(&lists, count);
        let lists_other = |point: u32, other| lists.ids_of(point as usize)[..k].contains(&other);
        let edges: Vec<_> = self
            .edges
            .into_iter()
            .filter(|&[u, v]| lists_other(u, v) || lists_other(v, u))
            .collect();

        let labels = super::components(count as u32, edges.par_iter().copied());
        let mut pieces: Vec<Self> = (0..count - edges.len()).map(|_| Self::default()).collect();
        let mut places = Vec::with_capacity(count);
        for (&label, member) in labels.iter().zip(self.members) {
            places.push(pieces[label as usize].members.len() as u32);
            pieces[label as usize].members.push(member);
        }
        for ends in edges {
            pieces[labels[ends[0] as usize] as usize]
                .edges
                .push(ends.map(|end| places[end as usize]));
        }
        Ok(pieces)
    }
}

/// The least k whose neighbour graph is connected, or the length of the lists if none is.
fn least_connecting_k(lists: &Lists, count: usize) -> usize {
    let (sets, mut components) = (DisjointSets::new(count as u32), count);
    let connects = |&k: &usize| {
        let points = (0..count).into_par_iter().with_min_len(LEAST_PIECE_FOR_WORKERS);
        components -=
            points.filter(|&point| sets.join(point as u32, lists.ids_of(point)[k - 1])).count();
        components == 1
    };
    (1..lists.k).find(connects).unwrap_or(lists.k)
}
