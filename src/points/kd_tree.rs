//! The k-d tree of kernels/points/spatial.cu.

use bytemuck::{Pod, Zeroable};

use super::Lists;
use super::array::{Rows, Side};
use super::distance::Norm;
use super::kd_order::{SPATIAL, order};
use super::rows::HeldRows;
use super::searcher::{Filter, FilterView, Request};
use crate::Result;
use crate::device::{Buffer, Device, Pointer, Step, step};
use crate::progress::Progress;

pub const LEAF: usize = 16;
const FAN: usize = 8;
const LONGEST_SHARED: usize = 64;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tree {
    leaves: Pointer<u64>,
    ids: Pointer<u32>,
    boxes: Pointer<u64>,
    lowest_ids: Pointer<u32>,
    sides: Pointer<Side>,
    count: u64,
    dimensions: u64,
    norm: u64,
    first_leaf: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Labels {
    groups: Pointer<u32>,
    cores: Pointer<u32>,
    branch_groups: Pointer<u32>,
    branch_cores: Pointer<u32>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Growing {
    tree: Tree,
    rows: Rows,
    filter: Filter,
    labels: Labels,
    first_branch: u64,
    filled: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Walking {
    tree: Tree,
    filter: Filter,
    labels: Labels,
    query_leaves: Pointer<u64>,
    query_filter: Filter,
    positions: Pointer<u32>,
    bounds: Pointer<f64>,
    keys: Pointer<f64>,
    others: Pointer<u32>,
    query_count: u64,
    k: u64,
    patience: u64,
}

/// Points in the tree's order and layout.
pub struct Leaves {
    pub ids: Buffer<u32>,
    values: Buffer<u64>,
    rows: Rows,
}

/// Room for so many rows of coordinates, which is an even number.
fn coordinates(points: &HeldRows, rows: usize) -> Result<Buffer<u64>> {
    points.device.allocate(rows * points.space.row_bytes() / 8)
}

impl Leaves {
    pub fn new(points: &HeldRows, progress: &dyn Progress) -> Result<Self> {
        let (ids, places) = (order(points, LEAF, progress)?, points.len().next_multiple_of(LEAF));
        let leaves = Self { ids, values: coordinates(points, places)?, rows: points.rows() };
        let step = leaves.typed(step!(SPATIAL, fill_leaves_f32), step!(SPATIAL, fill_leaves_f64));
        let arguments = Growing { tree: leaves.as_tree(), rows: leaves.rows, ..Zeroable::zeroed() };
        // SAFETY: the leaves have that many places.
        unsafe { points.device.run(step, places, arguments) }.map(|()| leaves)
    }

    fn typed(&self, for_f32: Step, for_f64: Step) -> Step {
        if self.rows.is_f64 == 0 { for_f32 } else { for_f64 }
    }

    fn as_tree(&self) -> Tree {
        let Rows { dimensions, norm, sides, .. } = self.rows;
        Tree {
            leaves: self.values.pointer(),
            ids: self.ids.pointer(),
            count: self.ids.len() as u64,
            sides,
            dimensions,
            norm,
            ..Zeroable::zeroed()
        }
    }
}

pub struct KdTree {
    device: Device,
    pub leaves: Leaves,
    boxes: Buffer<u64>,
    lowest_ids: Buffer<u32>,
    /// For each level from the leaves up, its first branch and how many are not empty.
    levels: Vec<(usize, usize)>,
    /// The arrays of [`Labels`], once there is a filter.
    labels: Vec<Buffer<u32>>,
}

impl KdTree {
    pub fn new(points: &HeldRows, progress: &dyn Progress) -> Result<Self> {
        assert!(points.space.has_few_axes());
        let above = |&filled: &usize| (filled > FAN).then(|| filled.div_ceil(FAN));
        let counts =
            Vec::from_iter(std::iter::successors(Some(points.len().div_ceil(LEAF)), above));
        let first_branch = |depth: usize| (FAN.pow(depth as u32) - 1) / (FAN - 1) * FAN;
        let levels = Vec::from_iter((0..counts.len()).rev().map(first_branch).zip(counts));
        let branches = levels[0].0 + levels[0].1.next_multiple_of(FAN);
        let tree = Self {
            device: points.device.clone(),
            leaves: Leaves::new(points, progress)?,
            boxes: coordinates(points, 2 * branches)?,
            lowest_ids: points.device.allocate(branches)?,
            levels,
            labels: Vec::new(),
        };
        let step = tree
            .leaves
            .typed(step!(SPATIAL, bound_branches_f32), step!(SPATIAL, bound_branches_f64));
        tree.on_each_level(step, tree.arguments()).map(|()| tree)
    }

    fn arguments(&self) -> Growing {
        let label = |index| self.labels.get(index).map_or(Pointer::NULL, Buffer::pointer);
        Growing {
            tree: Tree {
                boxes: self.boxes.pointer(),
                lowest_ids: self.lowest_ids.pointer(),
                first_leaf: self.levels[0].0 as u64,
                ..self.leaves.as_tree()
            },
            labels: Labels {
                groups: label(0),
                cores: label(1),
                branch_groups: label(2),
                branch_cores: label(3),
            },
            ..Zeroable::zeroed()
        }
    }

    fn on_each_level(&self, step: Step, arguments: Growing) -> Result<()> {
        self.levels.iter().try_for_each(|&(first, filled)| {
            let arguments =
                Growing { first_branch: first as u64, filled: filled as u64, ..arguments };
            // SAFETY: the level has whole nodes, and the one below is done.
            unsafe { self.device.run(step, filled.next_multiple_of(FAN), arguments) }
        })
    }

    pub fn label(&mut self, filter: FilterView) -> Result<()> {
        let count = self.leaves.ids.len();
        assert!(filter.groups.len() == count && [0, count].contains(&filter.cores.len()));
        let (places, branches) = (count.next_multiple_of(LEAF), self.lowest_ids.len());
        if self.labels.is_empty() {
            let lens = [places, places, branches, branches].into_iter();
            self.labels = lens.map(|len| self.device.allocate(len)).collect::<Result<_>>()?;
        }
        let arguments = Growing { filter: filter.pointers(), ..self.arguments() };
        let step =
            self.leaves.typed(step!(SPATIAL, label_points_f32), step!(SPATIAL, label_points_f64));
        // SAFETY: each place has a label.
        unsafe { self.device.run(step, places, arguments) }?;
        self.on_each_level(step!(SPATIAL, label_branches), arguments)
    }

    /// `request` is of the `queries`, and `filter` of the tree's own points.
    ///
    /// # Safety
    /// As for [`Searcher::search`](super::searcher::Searcher::search). The queries are of the tree's
    /// type and dimensions, and the two filters have the same columns.
    pub unsafe fn search(
        &self,
        queries: &Leaves,
        request: Request,
        filter: FilterView,
        progress: &dyn Progress,
    ) -> Result<Lists> {
        assert!(filter.groups.len() == 0 || !self.labels.is_empty());
        let (count, k) = (request.positions.len(), request.k);
        let (lists, Growing { tree, labels, .. }) =
            (Lists::new(&self.device, count, k)?, self.arguments());
        let arguments = Walking {
            tree,
            filter: filter.pointers(),
            labels,
            query_leaves: queries.values.pointer(),
            query_filter: request.filter.pointers(),
            positions: request.positions.pointer(),
            bounds: request.bounds.pointer(),
            keys: lists.keys.pointer(),
            others: lists.others.pointer(),
            query_count: count as u64,
            k: k as u64,
            patience: request.patience.into(),
        };
        let step = match tree.sides.address() == 0 && tree.norm != Norm::Largest as u64 {
            true => self.leaves.typed(
                step!(SPATIAL, walk_tree_f32 or walk_tree_f32_avx2),
                step!(SPATIAL, walk_tree_f64 or walk_tree_f64_avx2),
            ),
            false => self.leaves.typed(
                step!(SPATIAL, walk_tree_general_f32 or walk_tree_general_f32_avx2),
                step!(SPATIAL, walk_tree_general_f64 or walk_tree_general_f64_avx2),
            ),
        };
        let heap_bytes = if k <= LONGEST_SHARED { 8 * k as u32 } else { 0 };
        unsafe { self.device.run_long(step, count, heap_bytes, arguments, progress) }
            .map(|()| lists)
    }
}
