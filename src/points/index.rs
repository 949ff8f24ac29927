//! Points on one device, ready to be searched: in a k-d tree if that prunes well, and otherwise in tiles.
//! Sparse rows are in lists by column.

use super::Lists;
use super::inverted::Inverted;
use super::kd_tree::{KdTree, Leaves};
use super::kernels::LEAF;
use super::rows::HeldRows;
use super::searcher::{Filter, Request, Searcher};
use super::tiles::{CellOrder, Tiles};
use super::tuning::{self, SearchTuning};
use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::model::spread_sample;
use crate::progress::Progress;

pub struct Index<'a, 'p> {
    points: HeldRows<'a>,
    kind: Kind<'a>,
    progress: &'p dyn Progress,
}

/// An index between two calls, when nobody follows its work.
pub struct IdleIndex<'a> {
    pub points: HeldRows<'a>,
    kind: Kind<'a>,
}

impl<'a> IdleIndex<'a> {
    pub fn resume(self, progress: &dyn Progress) -> Index<'a, '_> {
        Index { points: self.points, kind: self.kind, progress }
    }
}

enum Kind<'a> {
    Tree(Box<KdTree<'a>>),
    Tiles(Box<Tiles<'a>>),
    Inverted(Box<Inverted<'a>>),
}

impl<'a> Kind<'a> {
    fn without_tree(points: &HeldRows<'a>, progress: &dyn Progress) -> Result<Self> {
        Ok(match points.space.is_sparse() {
            true => Self::Inverted(Inverted::new(points.clone())?.into()),
            false => Self::Tiles(Tiles::new(points.clone(), progress)?.into()),
        })
    }
}

/// Queries that need not be among the points. Their arrays are on the device, in the order of their rows.
pub struct Visitors<'a> {
    pub points: HeldRows<'a>,
    pub request: Request<'a>,
}

/// Other points in the order and the form in which one index takes them as queries.
pub enum Queries<'a> {
    Tree(Leaves),
    Tiles(CellOrder<'a>),
    Inverted(HeldRows<'a>, Buffer<u32>),
}

impl Queries<'_> {
    /// The row at each position.
    pub fn ids(&self) -> &Buffer<u32> {
        match self {
            Self::Tree(Leaves { ids, .. })
            | Self::Tiles(CellOrder { ids, .. })
            | Self::Inverted(_, ids) => ids,
        }
    }

    fn into_ids(self) -> Buffer<u32> {
        match self {
            Self::Tree(Leaves { ids, .. })
            | Self::Tiles(CellOrder { ids, .. })
            | Self::Inverted(_, ids) => ids,
        }
    }
}

impl<'a, 'p> Index<'a, 'p> {
    pub fn new(points: HeldRows<'a>, progress: &'p dyn Progress) -> Result<Self> {
        Self::among(points, 0, progress)
    }

    /// For some of `all` points, the rest of which will visit these.
    pub fn among(points: HeldRows<'a>, all: usize, progress: &'p dyn Progress) -> Result<Self> {
        let tree = points
            .space
            .has_few_axes()
            .then(|| KdTree::new(&points, Leaves::new(&points, progress)?));
        let kind = match tree.transpose()? {
            Some(tree) if prunes_well(&tree, &points, all, progress)? => Kind::Tree(tree.into()),
            tree => {
                drop(tree);
                Kind::without_tree(&points, progress)?
            }
        };
        Ok(Self { points, kind, progress })
    }

    pub fn points(&self) -> &HeldRows<'a> {
        &self.points
    }

    /// Its tree, if it has one, and who follows the work.
    pub fn tree_mut(&mut self) -> Option<(&mut KdTree<'a>, &'p dyn Progress)> {
        if let Kind::Tree(tree) = &mut self.kind { Some((tree, self.progress)) } else { None }
    }

    /// The rows in the order of the tree. Any other index gives none.
    pub fn tree_order(&self) -> View<'_, u32> {
        if let Kind::Tree(tree) = &self.kind { tree.leaves.ids.view() } else { View::default() }
    }

    /// The index that these points had before, from its [`Self::tree_order`], which spares the sorting.
    pub fn again(
        points: HeldRows<'a>,
        order: View<u32>,
        progress: &'p dyn Progress,
    ) -> Result<Self> {
        let kind = if order.len() == 0 {
            Kind::without_tree(&points, progress)?
        } else {
            let leaves = Leaves::in_order(&points, points.device.copy_of(order)?)?;
            Kind::Tree(KdTree::new(&points, leaves)?.into())
        };
        Ok(Self { points, kind, progress })
    }

    pub fn into_idle(self) -> IdleIndex<'a> {
        IdleIndex { points: self.points, kind: self.kind }
    }

    pub fn arrange<'b>(&self, points: HeldRows<'b>) -> Result<Queries<'b>> {
        assert!(points.space.array.has_rows_like(&self.points.space.array));
        Ok(match &self.kind {
            Kind::Tree(tree) => Queries::Tree(tree.arrange(&points)?),
            Kind::Tiles(tiles) => Queries::Tiles(tiles.arrange(points, self.progress)?),
            Kind::Inverted(_) => {
                let ids = self.device().counting(points.len())?;
                Queries::Inverted(points, ids)
            }
        })
    }

    /// `request` is of `queries` that this index has arranged, and `filter` is the one that was last
    /// prepared. The two filters have the same columns.
    pub fn search_as(&self, queries: &Queries, request: Request, filter: Filter) -> Result<Lists> {
        let progress = self.progress;
        match (&self.kind, queries) {
            (Kind::Tree(tree), Queries::Tree(it)) => tree.search(it, request, filter, progress),
            (Kind::Tiles(tiles), Queries::Tiles(it)) => tiles.search(it, request, filter, progress),
            (Kind::Inverted(inverted), Queries::Inverted(points, ids)) => {
                inverted.search((points, ids), request, filter, progress)
            }
            _ => unreachable!("another index arranged the queries"),
        }
    }

    /// One search of all the visitors. It returns the row of each list, and the lists.
    pub fn search_for(&self, visitors: Visitors, filter: Filter) -> Result<(Buffer<u32>, Lists)> {
        let (device, Visitors { points, request }) = (self.device(), visitors);
        let queries = self.arrange(points)?;
        let order = queries.ids().view();
        let (groups, cores, bounds) = (
            device.gather(request.filter.groups, order)?,
            device.gather(request.filter.cores, order)?,
            device.gather(request.bounds, order)?,
        );
        let positions = device.counting(order.len())?;
        let request = Request {
            positions: positions.view(),
            bounds: bounds.view(),
            filter: Filter { groups: groups.view(), cores: cores.view() },
            ..request
        };
        let lists = self.search_as(&queries, request, filter)?;
        Ok((queries.into_ids(), lists))
    }
}

fn prunes_well(
    tree: &KdTree,
    points: &HeldRows,
    all: usize,
    progress: &dyn Progress,
) -> Result<bool> {
    const RUN: usize = 32;
    let (device, count) = (&points.device, points.len());
    let one_in = if device.is_gpu() { tuning::GPU_TREE_ONE_IN } else { tuning::CPU_TREE_ONE_IN };
    // Tiles know no box.
    if points.space.dimensions() <= tuning::sure_tree_dimensions(all > 0)
        || !points.space.sides.is_empty()
        || count < 8 * RUN * tuning::TRIAL_RUNS
    {
        return Ok(true);
    }
    let runs = spread_sample(count / RUN, tuning::TRIAL_RUNS);
    let sample = device
        .adopt(runs.flat_map(|run| (RUN * run) as u32..(RUN * (run + 1)) as u32).collect())?;
    // A tree turns most visitors away at once, so it pays in a domain wherever it would for all points.
    let for_visitors = (all / LEAF / one_in).min(count / LEAF / tuning::VISITED_TREE_ONE_IN);
    let most_branches = (count / LEAF / one_in).max(for_visitors).max(128) as u32;
    let request = Request { most_branches, ..Request::nearest(sample.view(), 8) };
    let keys = tree.search(&tree.leaves, request, request.filter, progress)?.into_host()?.0;
    Ok(2 * keys.iter().filter(|&&key| key < 0.0).count() < keys.len())
}

impl Searcher for Index<'_, '_> {
    fn device(&self) -> &Device {
        &self.points.device
    }

    fn ids(&self) -> &Buffer<u32> {
        match &self.kind {
            Kind::Tree(tree) => &tree.leaves.ids,
            Kind::Tiles(tiles) => &tiles.own.ids,
            Kind::Inverted(inverted) => &inverted.ids,
        }
    }

    fn tuning(&self) -> SearchTuning {
        match self.kind {
            Kind::Tree(_) => {
                SearchTuning::of_tree(self.points.space.dimensions(), self.device().is_gpu())
            }
            Kind::Tiles(_) if self.points.space.array.encoding.layers() > 1 => {
                SearchTuning::OF_BITS
            }
            Kind::Tiles(_) => SearchTuning::of_tiles(self.device().is_gpu()),
            Kind::Inverted(_) => SearchTuning::OF_WHOLE_ROWS,
        }
    }

    fn rows(&self) -> Result<Option<HeldRows<'_>>> {
        Ok(Some(self.points.clone()))
    }

    fn prepare(&mut self, filter: Filter) -> Result<()> {
        if let Kind::Tree(tree) = &mut self.kind { tree.label(filter) } else { Ok(()) }
    }

    fn select_cores(&self, k: usize, cores: &mut Buffer<f64>) -> Result<bool> {
        let Kind::Tree(tree) = &self.kind else { return Ok(false) };
        tree.select_cores(k, cores, self.progress).map(|()| true)
    }

    fn search(&self, request: Request) -> Result<Lists> {
        match &self.kind {
            Kind::Tree(tree) => tree.search(&tree.leaves, request, request.filter, self.progress),
            Kind::Tiles(tiles) => tiles.search(&tiles.own, request, request.filter, self.progress),
            Kind::Inverted(inverted) => inverted.search(
                (&self.points, &inverted.ids),
                request,
                request.filter,
                self.progress,
            ),
        }
    }
}
