//! The k-d tree of kernels/points/spatial.cu.

use super::Lists;
use super::kernels::{
    self, BoundBranchesArgs, CORE_BINS, FAN, FillLeavesArgs, FindLeavesArgs, LEAF, LONGEST_SHARED,
    LabelTreeArgs, TreeLabels, TreeView, WalkArgs,
};

use super::distance::Norm;
use super::kd_order::{bits_for, order};
use super::rows::HeldRows;
use super::searcher::{Filter, Request};
use super::tuning;
use crate::Result;
use crate::device::Buffer;
use crate::progress::{Amount, Progress, Silent};

/// Points in the tree's order and layout.
pub struct Leaves {
    pub ids: Buffer<u32>,
    values: Buffer<u64>,
}

/// Room for so many rows of coordinates, which is an even number.
fn coordinates(points: &HeldRows, rows: usize) -> Result<Buffer<u64>> {
    points.device.allocate(rows * points.space.row_bytes() / 8)
}

impl Leaves {
    pub fn new(points: &HeldRows, progress: &dyn Progress) -> Result<Self> {
        Self::in_order(points, order(points, LEAF, progress)?)
    }

    /// `ids` has each row once.
    pub fn in_order(points: &HeldRows, ids: Buffer<u32>) -> Result<Self> {
        let places = points.len().next_multiple_of(LEAF);
        let (mut values, rows) = (coordinates(points, places)?, points.rows());
        let step =
            if !rows.are_doubles() { kernels::fill_leaves_f32 } else { kernels::fill_leaves_f64 };
        let arguments = FillLeavesArgs { rows, ids: ids.view(), leaves: values.view_mut().bytes() };
        points.device.run(step, places, arguments).map(|()| Self { ids, values })
    }

    /// A tree without its branches.
    fn as_tree<'a>(&'a self, points: &'a HeldRows, first_leaf: usize) -> TreeView<'a> {
        let rows = points.rows();
        TreeView {
            leaves: self.values.view().bytes(),
            ids: self.ids.view(),
            count: self.ids.len() as u64,
            sides: rows.sides,
            dimensions: rows.dimensions,
            norm: rows.norm,
            first_leaf: first_leaf as u64,
            ..Default::default()
        }
    }
}

pub struct KdTree<'a> {
    points: HeldRows<'a>,
    pub leaves: Leaves,
    boxes: Buffer<u64>,
    lowest_ids: Buffer<u32>,
    /// For each level from the leaves up, its first branch and how many are not empty.
    levels: Vec<(usize, usize)>,
    /// The arrays of [`TreeLabels`], once there is a filter.
    labels: Option<[Buffer<u32>; 4]>,
}

impl<'a> KdTree<'a> {
    pub fn new(points: &HeldRows<'a>, leaves: Leaves) -> Result<Self> {
        assert!(points.space.has_few_axes());
        let above = |&filled: &usize| (filled > FAN).then(|| filled.div_ceil(FAN));
        let counts =
            Vec::from_iter(std::iter::successors(Some(points.len().div_ceil(LEAF)), above));
        let first_branch = |depth: usize| (FAN.pow(depth as u32) - 1) / (FAN - 1) * FAN;
        let levels = Vec::from_iter((0..counts.len()).rev().map(first_branch).zip(counts));
        let branches = levels[0].0 + levels[0].1.next_multiple_of(FAN);
        let device = &points.device;
        let (mut boxes, mut lowest_ids) =
            (coordinates(points, 2 * branches)?, device.allocate(branches)?);
        for &(first, filled) in &levels {
            let step = if !points.rows().are_doubles() {
                kernels::bound_branches_f32
            } else {
                kernels::bound_branches_f64
            };
            let arguments = BoundBranchesArgs {
                tree: leaves.as_tree(points, levels[0].0),
                boxes: boxes.view_mut().bytes(),
                lowest_ids: lowest_ids.view_mut(),
                first_branch: first as u64,
                filled: filled as u64,
            };
            device.run(step, filled.next_multiple_of(FAN), arguments)?;
        }
        Ok(Self { points: points.clone(), leaves, boxes, lowest_ids, levels, labels: None })
    }

    /// Other points of the same type and dimensions, in the order of the leaves that they are nearest to.
    pub fn arrange(&self, points: &HeldRows) -> Result<Leaves> {
        let (device, rows, tree) = (&points.device, points.rows(), self.arguments().tree);
        let step =
            if rows.are_doubles() { kernels::find_leaves_f64 } else { kernels::find_leaves_f32 };
        let mut leaves = device.allocate(points.len())?;
        device.run(step, points.len(), FindLeavesArgs { tree, rows, leaves: leaves.view_mut() })?;
        let ids = device.sort(&mut leaves, bits_for(self.levels[0].1))?;
        drop(leaves);
        Leaves::in_order(points, ids)
    }

    pub fn label(&mut self, filter: Filter) -> Result<()> {
        let (device, count) = (&self.points.device, self.leaves.ids.len());
        assert!(filter.groups.len() == count && [0, count].contains(&filter.cores.len()));
        let (places, branches) = (count.next_multiple_of(LEAF), self.lowest_ids.len());
        let new = |len| device.allocate(len);
        let labels = match &mut self.labels {
            Some(labels) => labels,
            none => none.insert([new(places)?, new(places)?, new(branches)?, new(branches)?]),
        };
        let [groups, cores, branch_groups, branch_cores] = labels.each_mut().map(Buffer::view_mut);
        let tree = self.leaves.as_tree(&self.points, self.levels[0].0);
        let arguments = LabelTreeArgs {
            tree,
            filter,
            groups,
            cores,
            branch_groups,
            branch_cores,
            ..Default::default()
        };
        let step = if !self.points.rows().are_doubles() {
            kernels::label_points_f32
        } else {
            kernels::label_points_f64
        };
        device.run(step, places, arguments)?;
        self.levels.iter().try_for_each(|&(first, filled)| {
            let level =
                LabelTreeArgs { first_branch: first as u64, filled: filled as u64, ..arguments };
            device.run(kernels::label_branches, filled.next_multiple_of(FAN), level)
        })
    }

    pub fn level_count(&self) -> usize {
        self.levels.len()
    }

    /// The one that suits these points, of a walk for `f32`, for `f64`, and the general forms of the two.
    pub fn variant<T>(&self, [narrow, wide, general_narrow, general_wide]: [T; 4]) -> T {
        let rows = self.points.rows();
        let is_general = rows.sides.len() > 0 || rows.norm == Norm::Largest as u64;
        match (is_general, rows.are_doubles()) {
            (false, false) => narrow,
            (false, true) => wide,
            (true, false) => general_narrow,
            (true, true) => general_wide,
        }
    }

    /// The tree and its labels, as every walk takes them.
    pub fn arguments(&self) -> WalkArgs<'_> {
        let tree = TreeView {
            boxes: self.boxes.view().bytes(),
            lowest_ids: self.lowest_ids.view(),
            ..self.leaves.as_tree(&self.points, self.levels[0].0)
        };
        let [groups, cores, branch_groups, branch_cores] = self
            .labels
            .as_ref()
            .map_or_else(Default::default, |it| it.each_ref().map(Buffer::view));
        let labels = TreeLabels { groups, cores, branch_groups, branch_cores };
        WalkArgs { tree, labels, ..Default::default() }
    }

    /// `request` is of the `queries`, and `filter` of the tree's own points. The queries are of the
    /// tree's type and dimensions, and the two filters have the same columns.
    pub fn search(
        &self,
        queries: &Leaves,
        request: Request,
        filter: Filter,
        progress: &dyn Progress,
    ) -> Result<Lists> {
        assert!(filter.groups.len() == 0 || self.labels.is_some());
        let (device, count, k) = (&self.points.device, request.positions.len(), request.k);
        let mut lists = Lists::new(device, count, k)?;
        let are_apart = device.is_gpu() && !std::ptr::eq(queries, &self.leaves);
        let spread = if are_apart { tuning::query_spread(count) } else { 0 };
        let arguments = WalkArgs {
            filter,
            query_leaves: queries.values.view().bytes(),
            query_filter: request.filter,
            positions: request.positions,
            bounds: request.bounds,
            keys: lists.keys.view_mut(),
            others: lists.others.view_mut(),
            query_count: count as u64,
            k: k as u64,
            most_branches: request.most_branches.into(),
            spread: spread.into(),
            ..self.arguments()
        };
        let step = self.variant([
            kernels::walk_tree_f32,
            kernels::walk_tree_f64,
            kernels::walk_tree_general_f32,
            kernels::walk_tree_general_f64,
        ]);
        let heap_bytes = if k <= LONGEST_SHARED { 8 * k as u32 } else { 0 };
        self.walk(count << spread, progress, |items, first_item, progress| {
            device.run_long(step, items, heap_bytes, WalkArgs { first_item, ..arguments }, progress)
        })
        .map(|()| lists)
    }

    /// As [`Searcher::select_cores`](super::searcher::Searcher::select_cores).
    pub fn select_cores(
        &self,
        k: usize,
        cores: &mut Buffer<f64>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let count = self.leaves.ids.len();
        assert!(k < count && cores.len() == count);
        let step = self.variant([
            kernels::select_core_f32,
            kernels::select_core_f64,
            kernels::select_core_general_f32,
            kernels::select_core_general_f64,
        ]);
        let arguments = WalkArgs { keys: cores.view_mut(), k: k as u64, ..self.arguments() };
        self.walk(count, progress, |items, first_item, progress| {
            let arguments = WalkArgs { first_item, ..arguments };
            self.points.device.run_long(step, items, 4 * CORE_BINS as u32, arguments, progress)
        })
    }

    /// Has `launch` run a walk's items, given how many and the first. A GPU says nothing while a kernel
    /// runs, so it takes very many in slices, between which it reports its progress and can be stopped.
    pub fn walk(
        &self,
        items: usize,
        progress: &dyn Progress,
        launch: impl Fn(usize, u64, &dyn Progress) -> Result<()>,
    ) -> Result<()> {
        let (device, slice) =
            (&self.points.device, tuning::walked_at_once(self.points.space.axes()));
        if !device.is_gpu() || items <= slice {
            return launch(items, 0, progress);
        }
        progress.begin("Searching", Amount::Items(items as u64));
        (0..items).step_by(slice).try_for_each(|first| {
            let len = slice.min(items - first);
            launch(len, first as u64, &Silent).and_then(|()| device.synchronize())?;
            progress.advance(len as u64);
            progress.check()
        })
    }
}
