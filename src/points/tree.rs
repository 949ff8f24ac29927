//! The exact tree of a point set, where it was found.

use super::copies::Merged;
use super::cores::lists_and_cores;
use super::kd_order::bits_for;
use super::kernels::{self, ListPairsArgs};
use super::searcher::Searcher;
use super::searching::on_one_device;
use super::spanning::{self, TreeEdges, span};
use super::{Indexed, Lists, domains, recall, tuning};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Shape, View, ViewMut, WeightType};
use crate::engine::{Run, timed};
use crate::model::{Forest, Goal, Weights};
use crate::progress::Progress;

/// Its edges are in the order of their pairs. It lacks those between points that have no link.
pub struct Tree {
    pub device: Device,
    points: u32,
    pub u: Buffer<u32>,
    pub v: Buffer<u32>,
    pub distances: Buffer<f64>,
    pub records: Buffer<u64>,
    /// Each point's core distance, or none at all.
    cores: Buffer<f64>,
}

/// The search starts from `k` neighbours. With `min_samples` above 1, this is the tree of mutual
/// reachability.
pub fn exact_tree(
    points: &mut Indexed,
    k: Option<usize>,
    min_samples: usize,
    run: &mut Run,
) -> Result<Tree> {
    let space = &points.space.clone();
    // Whether to miss pairs is settled for the distinct rows, however many copies a searcher is given.
    let asked = points.recall;
    points.recall = if points.may_miss_pairs(run)? { asked } else { asked.map(|_| 1.0) };
    let found = edges_and_cores(points, k, min_samples, run);
    points.recall = asked;
    let (device, edges, cores) = found?;
    timed(&mut run.statistics.seconds.extract, || {
        let mut tree = Tree::new(&device, run.team.device(), edges, cores)?;
        space.to_distances(&device, &mut tree.distances)?;
        space.to_distances(&device, &mut tree.cores)?;
        device.synchronize()?;
        if space.has_gaps { tree.moved_to(Device::host())?.without_gaps() } else { Ok(tree) }
    })
}

/// A tree's edges and its points' cores, and where they are.
type Found = (Device, TreeEdges, Buffer<f64>);

fn edges_and_cores(
    points: &mut Indexed,
    k: Option<usize>,
    min_samples: usize,
    run: &mut Run,
) -> Result<Found> {
    let (host, count) = (Device::host(), points.count() as usize);
    if count == 1 {
        let root = TreeEdges { keys: host.zeros(1)?, pairs: host.adopt(vec![u64::MAX])? };
        return Ok((host.clone(), root, host.allocate(0)?));
    } else if let Some(found) = of_merged(points, k, min_samples, run)? {
        let (TreeEdges { keys, pairs }, cores) = found;
        let to = run.team.device().or_host_for(Tree::bytes(count));
        let edges = TreeEdges { keys: to.take(keys, host)?, pairs: to.take(pairs, host)? };
        return Ok((to.clone(), edges, to.take(cores, host)?));
    }
    let progress = run.progress;
    let by_sketches = |searcher: &mut dyn Searcher, k| {
        spanned(searcher, &|searcher| lists_and_cores(searcher, k, min_samples), progress)
    };
    // An approximate tree depends on its lists, so their length must not depend on the device.
    let listed = k.unwrap_or(tuning::MANY_DIMENSIONS_K).min(count - 1);
    if let Some(found) = recall::tree_edges(points, (listed, min_samples), run, &by_sketches)? {
        return Ok(found);
    }
    let k = first_k(points, k, min_samples, run);
    let whole =
        on_one_searcher(points, k, run, &|searcher| lists_and_cores(searcher, k, min_samples))?;
    whole.map_or_else(|| domains::tree_edges(points, (k, min_samples), Tree::bytes(count), run), Ok)
}

/// On the host, or None if merging copies does not pay. A single searcher counts each row's copies in the
/// cores. Domains and sketches cannot, so they are given as many copies as a core takes in.
fn of_merged(
    points: &mut Indexed,
    k: Option<usize>,
    min_samples: usize,
    run: &mut Run,
) -> Result<Option<(TreeEdges, Buffer<f64>)>> {
    let spread = |merged: &Merged, (device, edges, cores): Found, run: &mut Run| {
        timed(&mut run.statistics.seconds.solve, || merged.tree(&device, edges, cores).map(Some))
    };
    if let Some((merged, rows)) = points.merged(1, run)?
        && min_samples > 1
        && rows.count() > 1
        && !rows.sketched.suits(&rows.space, run)?
    {
        let k = first_k(rows, k, min_samples, run);
        let start =
            |searcher: &dyn Searcher| merged.classes.lists_and_cores(searcher, k, min_samples);
        if let Some(found) = on_one_searcher(rows, k, run, &start)? {
            return spread(merged, found, run);
        }
    }
    let Some((merged, rows)) = points.merged(min_samples, run)? else { return Ok(None) };
    spread(merged, edges_and_cores(rows, k, min_samples, run)?, run)
}

/// The neighbours that the tree starts from.
fn first_k(points: &Indexed, wanted: Option<usize>, min_samples: usize, run: &Run) -> usize {
    let usual = match points.space.has_few_axes() {
        true => tuning::FEW_DIMENSIONS_K,
        false if run.team.has_gpus() => tuning::MANY_DIMENSIONS_K,
        false => tuning::cpu_tiles_k(points.count() as usize),
    };
    // One more than a core takes, so that the floor lies beyond it.
    let for_cores = Some(min_samples).filter(|&k| k <= tuning::LONGEST_KEPT_FOR_CORES);
    wanted.unwrap_or(usual).max(for_cores.unwrap_or(0)).min(points.count() as usize - 1)
}

/// None if the points have to be split into domains. `start` gives lists of `k`, and the cores.
fn on_one_searcher(
    points: &mut Indexed,
    k: usize,
    run: &mut Run,
    start: &Start,
) -> Result<Option<Found>> {
    let (bytes_each, progress) = (12 * k as u64 + 24 + spanning::BYTES_PER_POINT, run.progress);
    on_one_device(points, bytes_each, run, &|searcher| spanned(searcher, start, progress))
}

fn spanned(searcher: &mut dyn Searcher, start: &Start, progress: &dyn Progress) -> Result<Found> {
    let (device, (lists, cores)) = (&searcher.device().clone(), start(searcher)?);
    let edges = span(searcher, lists, cores.view(), ViewMut::default(), progress)?;
    let cores = device.gather(cores.view(), device.inverse(searcher.ids())?.view())?;
    Ok((device.clone(), edges, cores))
}

type Start<'a> = dyn Fn(&dyn Searcher) -> Result<(Lists, Buffer<f64>)> + 'a;

impl Tree {
    /// What it takes while it is made of its edges and cores.
    fn bytes(points: usize) -> u64 {
        Device::SORT_FIXED_BYTES + 60 * points as u64
    }

    /// The `worker` may sort for a device that is the host.
    fn new(device: &Device, worker: &Device, edges: TreeEdges, cores: Buffer<f64>) -> Result<Self> {
        let TreeEdges { keys, mut pairs } = edges;
        let (count, id_bits) = (pairs.len(), bits_for(pairs.len()));
        let (mut u, mut v, mut records) =
            (device.allocate(count - 1)?, device.allocate(count - 1)?, device.allocate(count - 1)?);
        let arguments = ListPairsArgs {
            pairs: Default::default(),
            u: u.view_mut(),
            v: v.view_mut(),
            records: records.view_mut(),
            count: count as u64,
            id_bits: id_bits.into(),
        };
        device.run(
            kernels::pack_pairs,
            count,
            ListPairsArgs { pairs: pairs.view_mut(), ..arguments },
        )?;
        let order = device.sort_with(worker, &mut pairs, 2 * id_bits)?;
        device.run(
            kernels::unpack_pairs,
            count - 1,
            ListPairsArgs { pairs: pairs.view_mut(), ..arguments },
        )?;
        let distances = device.gather(keys.view(), order.view().slice(0..count - 1))?;
        Ok(Self { device: device.clone(), points: count as u32, u, v, distances, records, cores })
    }

    /// On the host.
    fn without_gaps(self) -> Result<Self> {
        let (host, distances) = (Device::host(), self.distances.view().on_host());
        let linked = (0..).zip(distances).filter(|(_, it)| it.is_finite()).map(|(edge, _)| edge);
        let linked = Vec::from_iter(linked);
        Ok(Self {
            u: host.gather(self.u.view(), View::of(&linked))?,
            v: host.gather(self.v.view(), View::of(&linked))?,
            distances: host.gather(self.distances.view(), View::of(&linked))?,
            records: host.gather(self.records.view(), View::of(&linked))?,
            ..self
        })
    }

    pub fn edges(&self) -> EdgeView<'_> {
        let shape = Shape { weights: Some(WeightType::F64), has_ids: false };
        let ends = EdgeView::of_ends(self.points, self.u.view(), self.v.view());
        EdgeView { shape, wide: self.distances.view().cast(), ..ends }
    }

    pub fn moved_to(self, to: &Device) -> Result<Self> {
        let from = &self.device;
        Ok(Self {
            u: to.take(self.u, from)?,
            v: to.take(self.v, from)?,
            distances: to.take(self.distances, from)?,
            records: to.take(self.records, from)?,
            cores: to.take(self.cores, from)?,
            device: to.clone(),
            points: self.points,
        })
    }

    /// The forest, and the core distances if there are any.
    pub fn into_host(self) -> Result<(Forest, Option<Vec<f64>>)> {
        let device = self.device;
        let (u, v) = (device.release(self.u)?, device.release(self.v)?);
        let (weights, records) =
            (Weights::F64(device.release(self.distances)?.into()), device.release(self.records)?);
        let components = Forest::components_of(self.points, &u, &v);
        let cores = Some(device.release(self.cores)?).filter(|cores| !cores.is_empty());
        Ok((Forest { goal: Goal::Minimum, u, v, weights, records, components }, cores))
    }
}
