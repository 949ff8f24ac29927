//! What an engine of one worker does with arrays that are on its device already, and stay there.

use std::sync::Arc;

use super::Engine;
use crate::cluster::{DeviceForest, Found};
use crate::color::{self, ColorOptions};
use crate::device::{
    Buffer, Device, DeviceArray, EdgeView, ForeignArray, Imported, Number, NumberKind, Shape,
    SharedBytes, WeightType,
};
use crate::engine::{Run, timed};
use crate::model::{
    Goal, Labels, MAX_VERTICES, Measure, Metric, PointArray, check_lengths, not_finite,
};
use crate::points::{self, Array, Encoding, Space, Tree};
use crate::{Clustering, Error, Result, cluster, mst};

/// Arrays on a device, each under the name that it has in a result file.
pub type Datasets = Vec<(&'static str, DeviceArray)>;

/// What a job has found.
#[derive(Default)]
pub struct Resident {
    pub datasets: Datasets,
    pub vertices: u32,
    pub forest_edges: Option<usize>,
}

/// A graph, or a forest to cut.
#[derive(Clone, Copy)]
pub struct ForeignEdges<'a> {
    /// Each edge's two ends.
    pub ends: [ForeignArray<'a>; 2],
    /// Without it, every weight is 1.
    pub weights: Option<ForeignArray<'a>>,
    /// The default is one more than the greatest end.
    pub vertices: Option<u32>,
}

/// What is asked of a graph.
pub enum OfEdges<'a> {
    Forest(Goal),
    Colors(&'a ColorOptions),
    /// With `is_forest`, the edges are a forest of this goal already.
    Clusters {
        clustering: Clustering,
        goal: Goal,
        is_forest: bool,
        wants_linkage: bool,
    },
}

/// What is asked of points.
pub enum OfPoints<'a> {
    Neighbours { k: usize, queries: Option<ForeignArray<'a>> },
    Tree { first_neighbours: Option<usize> },
    Clusters { clustering: Clustering, wants_linkage: bool },
}

impl Engine {
    /// None if the device has no room for the whole job.
    pub(crate) fn solve_edges(
        &self,
        given: ForeignEdges,
        task: OfEdges,
    ) -> Result<Option<Resident>> {
        self.in_place(|device, run| {
            let held = timed(&mut run.statistics.seconds.upload, || {
                HeldEdges::new(device, given, !matches!(task, OfEdges::Colors(_)))
            })?;
            let (edges, mut found) = (held.view(), Resident::default());
            found.vertices = edges.vertices;
            let mut solve = |goal| match mst::Footprint::demand(edges).fits(run.team) {
                true => mst::whole(edges, goal, run).map(Some),
                false => Ok(None),
            };
            match task {
                OfEdges::Colors(options) => {
                    let Some(colors) = color::in_place(edges, options, run)? else {
                        return Ok(None);
                    };
                    found.add("coloring/color", DeviceArray::of_indices(device, colors));
                }
                OfEdges::Forest(goal) => {
                    let Some(forest) = solve(goal)? else { return Ok(None) };
                    let components = mst::components(&forest, device)?.0;
                    found.forest_edges = Some(forest.len());
                    found.add("components", DeviceArray::of_indices(device, components));
                    let names = ["forest/u", "forest/v", "forest/weight", "forest/edge"];
                    found.datasets.extend(names.into_iter().zip(forest.into_arrays()));
                }
                OfEdges::Clusters { clustering, goal, is_forest, wants_linkage } => {
                    let solved = match is_forest {
                        true => None,
                        false if let Some(forest) = solve(goal)? => Some(forest),
                        false => return Ok(None),
                    };
                    let edges = solved.as_ref().map_or(edges, |forest| forest.view());
                    let forest = DeviceForest::checked(device, edges, goal)?
                        .ok_or_else(|| Error::refused("these columns are not those of a forest"))?;
                    found.add_clusters(forest.cut(clustering, wants_linkage)?, device)?;
                }
            }
            Ok(Some(found))
        })
    }

    /// None if the device has no room for the whole job.
    pub(crate) fn solve_points(
        &self,
        points: ForeignArray,
        measure: &Measure,
        task: OfPoints,
    ) -> Result<Option<Resident>> {
        self.in_place(|device, run| {
            let queries =
                if let OfPoints::Neighbours { queries, .. } = task { queries } else { None };
            let array = timed(&mut run.statistics.seconds.upload, || {
                rows_of(device, points, queries, measure.metric)
            })?;
            let space = Space::of(array, measure, &Labels::Consecutive { first_id: 0 })?;
            let mut found = Resident { vertices: points.shape()[0] as u32, ..Resident::default() };
            match task {
                OfPoints::Neighbours { k, .. } => {
                    let lists = match queries {
                        Some(_) => points::neighbours_of_queries(&space, found.vertices, k, run),
                        None => points::neighbours(&space, k, run),
                    }?;
                    let (index, distance) = (
                        DeviceArray::of_indices(device, device.take(lists.others, &lists.device)?),
                        DeviceArray::of(device, device.take(lists.keys, &lists.device)?),
                    );
                    found.add("knn/index", index.in_rows_of(k));
                    found.add("knn/distance", distance.in_rows_of(k));
                }
                OfPoints::Tree { first_neighbours } => {
                    let tree = points::exact_tree(&space, first_neighbours, 1, run)?;
                    let Tree { u, v, distances, records, .. } = tree.moved_to(device)?;
                    let components = device.zeros::<u32>(found.vertices as usize)?;
                    found.forest_edges = Some(u.len());
                    found.add("components", DeviceArray::of_indices(device, components));
                    found.add("forest/u", DeviceArray::of_indices(device, u));
                    found.add("forest/v", DeviceArray::of_indices(device, v));
                    found.add("forest/weight", DeviceArray::of(device, distances));
                    found.add("forest/edge", DeviceArray::of_indices(device, records));
                }
                OfPoints::Clusters { clustering, wants_linkage } => {
                    let (_, clusters) =
                        cluster::cut_tree(&space, None, clustering, wants_linkage, run)?;
                    found.add_clusters(clusters, device)?;
                }
            }
            Ok(Some(found))
        })
    }

    fn in_place(
        &self,
        work: impl FnOnce(&Device, &mut Run) -> Result<Option<Resident>>,
    ) -> Result<Option<Resident>> {
        let outcome = self.run(
            |_| true,
            |run| {
                let device = run.team.device();
                device.wait_for_default_stream()?;
                let found = work(device, run);
                // The caller may then use the results on any stream, and free the input.
                device.synchronize().and(found)
            },
        );
        if let Err(Error::OutOfDeviceMemory(_)) = outcome { Ok(None) } else { outcome }
    }

    /// A copy on this engine's device of an array that is there or on the host.
    pub(crate) fn copy_of(&self, array: ForeignArray, to_host: bool) -> Result<DeviceArray> {
        self.run(
            |_| true,
            |run| {
                let device = run.team.device();
                device.wait_for_default_stream()?;
                let host = Device::host();
                let from = if array.gpu().is_some() { device } else { host };
                let copy = array.copied(from, if to_host { host } else { device });
                device.synchronize().and(copy)
            },
        )
    }
}

impl Resident {
    fn add(&mut self, name: &'static str, array: DeviceArray) {
        self.datasets.push((name, array));
    }

    fn add_clusters(&mut self, found: Found, device: &Device) -> Result<()> {
        let labels = device.take(found.labels, &found.device)?;
        self.add("clusters/label", DeviceArray::of(device, labels));
        if let Some(rows) = found.linkage {
            self.add("linkage", DeviceArray::of_rows(device, device.take(rows, &found.device)?));
        }
        Ok(())
    }
}

struct HeldEdges<'a> {
    vertices: u32,
    ends: [Imported<'a, u32>; 2],
    weights: Option<HeldWeights<'a>>,
}

enum HeldWeights<'a> {
    U32(Imported<'a, u32>),
    I64(Imported<'a, i64>),
    F64(Imported<'a, f64>),
}

impl<'a> HeldEdges<'a> {
    fn new(device: &Device, given: ForeignEdges<'a>, needs_weights: bool) -> Result<Self> {
        let ForeignEdges { ends: [u, v], weights, vertices } = given;
        check_lengths([u, v, weights.unwrap_or(u)].map(|it| it.len())).map_err(Error::refused)?;
        let mut beyond = 0;
        for ends in [u, v].into_iter().filter(|ends| ends.len() > 0) {
            let found = ends.survey(device)?;
            if !ends.are_integers()
                || found.has_negative()
                || found.largest() >= MAX_VERTICES.into()
            {
                let last = MAX_VERTICES - 1;
                return Err(Error::refused(format!(
                    "vertex indices are integers from 0 to {last}"
                )));
            }
            beyond = beyond.max(found.largest() as u32 + 1);
        }
        if let Some(count) = vertices.filter(|&count| count < beyond) {
            return Err(Error::refused(format!(
                "an edge ends at vertex index {}, but there are {count} vertices",
                beyond - 1
            )));
        }
        let weights =
            needs_weights.then(|| HeldWeights::new(device, weights, u.len())).transpose()?;
        let ends = [u.imported(device)?, v.imported(device)?];
        Ok(Self { vertices: vertices.unwrap_or(beyond), ends, weights })
    }

    fn view(&self) -> EdgeView<'_> {
        let ends = EdgeView::of_ends(self.vertices, self.ends[0].view(), self.ends[1].view());
        let (weights, edges) = match &self.weights {
            None => return ends,
            Some(HeldWeights::U32(all)) => {
                (WeightType::U32, EdgeView { narrow: all.view(), ..ends })
            }
            Some(HeldWeights::I64(all)) => {
                (WeightType::I64, EdgeView { wide: all.view().cast(), ..ends })
            }
            Some(HeldWeights::F64(all)) => {
                (WeightType::F64, EdgeView { wide: all.view().cast(), ..ends })
            }
        };
        EdgeView { shape: Shape { weights: Some(weights), has_ids: false }, ..edges }
    }
}

impl<'a> HeldWeights<'a> {
    /// Those that are `U32` are below 2^31, so that they can go back as signed integers.
    fn new(device: &Device, weights: Option<ForeignArray<'a>>, count: usize) -> Result<Self> {
        let Some(weights) = weights else {
            let one = device.adopt(vec![1u32])?;
            return ForeignArray::repeating(one.view(), count)
                .copy(device)
                .map(Imported::Copied)
                .map(Self::U32);
        };
        let found = weights.survey(device)?;
        match found.first_nan() {
            Some(edge) => Err(Error::refused(format!("the weight of edge {edge} is NaN"))),
            None if !weights.are_integers() => weights.imported(device).map(Self::F64),
            None if weights.number().1 < 8
                && !found.has_negative()
                && found.largest() <= i32::MAX.into() =>
            {
                weights.imported(device).map(Self::U32)
            }
            None if weights.number().0 == NumberKind::Unsigned
                && found.largest() >= 2f64.powi(63) =>
            {
                Err(Error::refused("weights must be below 2**63"))
            }
            None => weights.imported(device).map(Self::I64),
        }
    }
}

/// The points, and then any queries.
fn rows_of<'a>(
    device: &Device,
    points: ForeignArray<'a>,
    queries: Option<ForeignArray<'a>>,
    metric: Metric,
) -> Result<Array<'a>> {
    let (width, all) = (points.shape()[1], Vec::from_iter([points].into_iter().chain(queries)));
    for (rows, among) in all.iter().zip(["", "among the queries, "]) {
        let refuse = |cause: String| Err(Error::refused(format!("{among}{cause}")));
        if rows.shape()[1] != width {
            refuse(format!("a row has {} coordinates, and a point has {width}", rows.shape()[1]))?;
        }
        PointArray::count_of(rows.len(), width)
            .map_err(|cause| Error::refused(format!("{among}{cause}")))?;
        let found = rows.survey(device)?;
        match (found.first_nan().filter(|_| metric != Metric::Hamming), found.first_infinite()) {
            (Some(index), _) => refuse(not_finite(index as usize, width, "NaN")),
            (_, Some(index)) => refuse(not_finite(index as usize, width, "infinite")),
            _ if found.is_inexact() => refuse(
                "integer coordinates beyond 2**53 cannot be held exactly; make them floats".into(),
            ),
            _ => Ok(()),
        }?;
    }
    PointArray::count_of(all.iter().map(|rows| rows.len()).sum(), width).map_err(Error::refused)?;
    match all.iter().all(|rows| !rows.are_integers() && rows.number().1 <= 4) {
        true => joined::<f32>(device, &all, Encoding::F32),
        false => joined::<f64>(device, &all, Encoding::F64),
    }
}

fn joined<'a, T: Number>(
    device: &Device,
    all: &[ForeignArray<'a>],
    encoding: Encoding,
) -> Result<Array<'a>> {
    let width = all[0].shape()[1];
    if let [only] = all {
        let rows = Arc::new(only.imported::<T>(device)?);
        return Ok(Array::new(
            device,
            SharedBytes::new(rows, |it| it.view().bytes()),
            encoding,
            width,
        ));
    }
    let mut both: Buffer<T> = device.allocate(all.iter().map(|rows| rows.len()).sum())?;
    let mut rest = both.view_mut();
    for rows in all {
        rows.convert(device, rest.slice(0..rows.len()))?;
        rest = rest.slice(rows.len()..rest.len());
    }
    Ok(Array::new(device, SharedBytes::of(both), encoding, width))
}
