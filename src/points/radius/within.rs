//! The searches at one radius that a searcher offers. Arrays are by position, on its device.

use super::by_lists::ByLists;
use super::in_tree::InTree;
use super::pair_list::PairList;
use crate::Result;
use crate::device::{Buffer, Device, Flags, View, ViewMut};
use crate::engine::Run;
use crate::points::index::Index;
use crate::points::searcher::Searcher;
use crate::points::searching::on_one_device;
use crate::points::{Indexed, recall};
use crate::progress::Amount;

enum Way<'s, 'a, 'p> {
    /// Its tree is walked, if it has one.
    Index(&'s mut Index<'a, 'p>),
    Other(&'s mut dyn Searcher),
}

/// Two points are close if their key is at most `key`, which is not negative.
pub struct Within<'s, 'a, 'p> {
    way: Way<'s, 'a, 'p>,
    pub key: f64,
}

/// Times `work`, which takes `bytes_each` for each point of the searcher's device. None if the points
/// have to be split into domains.
pub fn at_radius<T>(
    points: &mut Indexed,
    key: f64,
    bytes_each: u64,
    run: &mut Run,
    work: &dyn Fn(&mut Within) -> Result<T>,
) -> Result<Option<T>> {
    let by_sketches = |searcher: &mut dyn Searcher| work(&mut Within::of_searcher(searcher, key));
    if let Some(found) = recall::at_radius(points, key, bytes_each, run, &by_sketches)? {
        return Ok(Some(found));
    }
    if !points.space.is_matrix() && points.is_for_one_worker(run.team, bytes_each) {
        run.progress.begin("Searching", Amount::Unknown);
        return points.with_index(run, |index| work(&mut Within::of_index(index, key))).map(Some);
    }
    on_one_device(points, bytes_each, run, &|matrix| work(&mut Within::of_searcher(matrix, key)))
}

impl<'s, 'a, 'p> Within<'s, 'a, 'p> {
    pub fn of_index(index: &'s mut Index<'a, 'p>, key: f64) -> Self {
        Self { way: Way::Index(index), key }
    }

    pub fn of_searcher(searcher: &'s mut dyn Searcher, key: f64) -> Self {
        Self { way: Way::Other(searcher), key }
    }

    fn searcher(&self) -> &dyn Searcher {
        match &self.way {
            Way::Index(index) => *index,
            Way::Other(searcher) => *searcher,
        }
    }

    pub fn device(&self) -> &Device {
        self.searcher().device()
    }

    /// The point at each position.
    pub fn ids(&self) -> &Buffer<u32> {
        self.searcher().ids()
    }

    fn in_tree(&mut self) -> Option<InTree<'_, 'a>> {
        let Way::Index(index) = &mut self.way else { return None };
        let (device, (tree, progress)) = (index.device().clone(), index.tree_mut()?);
        Some(InTree { tree, device, key: self.key, progress })
    }

    fn by_lists(&mut self) -> ByLists<'_> {
        let searcher: &mut dyn Searcher = match &mut self.way {
            Way::Index(index) => *index,
            Way::Other(searcher) => *searcher,
        };
        ByLists { searcher, key: self.key }
    }

    /// The points that have `min_samples` close ones, themselves included. That is at least 2.
    pub fn cores(&mut self, min_samples: u64) -> Result<Flags> {
        if min_samples > self.ids().len() as u64 {
            return Flags::zeros(self.device(), self.ids().len());
        }
        match self.in_tree() {
            Some(tree) => tree.cores(min_samples),
            None => self.by_lists().cores(min_samples),
        }
    }

    /// The lowest position of each one's set, once close core points are joined. Without flags, all are core points.
    pub fn join(&mut self, cores: Option<&Flags>) -> Result<Buffer<u32>> {
        assert!(cores.is_none_or(|it| it.covers(self.ids().len())));
        let cores = cores.map_or(View::default(), Flags::view);
        match self.in_tree() {
            Some(mut tree) => tree.join(cores),
            None => self.by_lists().join(cores),
        }
    }

    /// Each point's nearest core point if that is close, or else `NONE`. A core point is its own. Of
    /// equally near ones, that with the lower values wins, so the order of the rows plays no part. Unless
    /// `keys` is empty, each other point gets the key of its choice there.
    pub fn nearest_cores(&mut self, cores: &Flags, keys: ViewMut<f64>) -> Result<Buffer<u32>> {
        assert!(cores.covers(self.ids().len()));
        self.by_lists().nearest_cores(cores, keys)
    }

    /// The close pairs, or None if there are more than `most`, which is below 2^32.
    pub fn pairs(&mut self, most: u64) -> Result<Option<PairList>> {
        match self.in_tree() {
            Some(tree) => tree.pairs(most),
            None => self.by_lists().pairs(most),
        }
    }
}
