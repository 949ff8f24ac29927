//! The exact tree of a point set, where it was found.

use bytemuck::{Pod, Zeroable};

use super::kd_order::bits_for;
use super::lists::SPANNING;
use super::searcher::{Request, Searcher};
use super::searching::with_searcher;
use super::spanning::{self, Spanned, span};
use super::{Space, tuning};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Pointer, Shape, View, WeightType, step};
use crate::engine::{Run, timed};
use crate::model::{Forest, Goal, Weights};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Listing {
    components: Pointer<u32>,
    pairs: Pointer<u64>,
    u: Pointer<u32>,
    v: Pointer<u32>,
    records: Pointer<u64>,
    count: u64,
    id_bits: u64,
}

/// Its edges are in the order of their pairs. It lacks those that a matrix does not link.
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
    space: &Space,
    k: Option<usize>,
    min_samples: usize,
    run: &mut Run,
) -> Result<Tree> {
    let count = space.count() as usize;
    if count == 1 {
        let host = Device::host();
        let (u, v, records) = (host.allocate(0)?, host.allocate(0)?, host.allocate(0)?);
        return Ok(Tree {
            device: host.clone(),
            points: 1,
            u,
            v,
            distances: host.allocate(0)?,
            records,
            cores: host.allocate(0)?,
        });
    }
    let usual =
        if space.has_few_axes() { tuning::FEW_DIMENSIONS_K } else { tuning::MANY_DIMENSIONS_K };
    // One more than a core takes, so that the floor lies beyond it.
    let for_cores = Some(min_samples).filter(|&k| k <= tuning::LONGEST_KEPT_FOR_CORES);
    let (k, progress) =
        (k.unwrap_or(usual).max(for_cores.unwrap_or(0)).min(count - 1), run.progress);
    let (device, spanned, cores) =
        with_searcher(space, 12 * k as u64 + 24 + spanning::BYTES_PER_POINT, run, &|searcher| {
            let device = &searcher.device().clone();
            let cores = device.allocate(if min_samples > 1 { count } else { 0 })?;
            if min_samples - 1 > k {
                find_cores(searcher, min_samples - 1, &cores)?;
            }
            let lists = searcher.nearest(k)?;
            if (1..=k).contains(&(min_samples - 1)) {
                lists.copy_keys_at(min_samples - 2, &cores, 0)?;
            }
            let spanned = span(searcher, lists, cores.view(), progress)?;
            // SAFETY: the ids are an order of the points.
            let cores =
                unsafe { device.gather(cores.view(), device.inverse(searcher.ids())?.view()) }?;
            Ok((device.clone(), spanned, cores))
        })?;
    timed(&mut run.statistics.seconds.extract, || {
        let tree = Tree::new(&device, spanned, cores)?;
        space.to_distances(&device, &tree.distances)?;
        space.to_distances(&device, &tree.cores)?;
        device.synchronize()?;
        if space.is_matrix() { tree.without_gaps() } else { Ok(tree) }
    })
}

/// Each position's key to its `k`-th nearest other, without keeping the lists.
fn find_cores(searcher: &dyn Searcher, k: usize, cores: &Buffer<f64>) -> Result<()> {
    let (device, count) = (searcher.device(), cores.len());
    let all = device.counting(count)?;
    let batch =
        (tuning::CORE_BATCH_PLACES.min(device.budget().available() as usize / 24) / k).max(1);
    (0..count).step_by(batch).try_for_each(|first| {
        let request = Request::nearest(all.view().slice(first..count.min(first + batch)), k);
        // SAFETY: those are positions.
        unsafe { searcher.search(request) }?.copy_keys_at(k - 1, cores, first)
    })
}

impl Tree {
    fn new(device: &Device, spanned: Spanned, cores: Buffer<f64>) -> Result<Self> {
        let Spanned { components, keys, mut pairs } = spanned;
        let (count, id_bits) = (pairs.len(), bits_for(pairs.len()));
        let (u, v, records) =
            (device.allocate(count - 1)?, device.allocate(count - 1)?, device.allocate(count - 1)?);
        let arguments = Listing {
            components: components.pointer(),
            pairs: pairs.pointer(),
            u: u.pointer(),
            v: v.pointer(),
            records: records.pointer(),
            count: count as u64,
            id_bits: id_bits.into(),
        };
        // SAFETY: each position but the root, which sorts last, has an edge.
        unsafe {
            device.run(step!(SPANNING, pack_pairs), count, arguments)?;
            let order = device.sort(&mut pairs, 2 * id_bits)?;
            device.run(
                step!(SPANNING, unpack_pairs),
                count - 1,
                Listing { pairs: pairs.pointer(), ..arguments },
            )?;
            let distances = device.gather(keys.view(), order.view().slice(0..count - 1))?;
            Ok(Self {
                device: device.clone(),
                points: count as u32,
                u,
                v,
                distances,
                records,
                cores,
            })
        }
    }

    /// On the host.
    fn without_gaps(self) -> Result<Self> {
        let (host, distances) = (Device::host(), self.distances.view().on_host());
        let linked = (0..).zip(distances).filter(|(_, it)| it.is_finite()).map(|(edge, _)| edge);
        let linked = Vec::from_iter(linked);
        // SAFETY: those are edges.
        unsafe {
            Ok(Self {
                u: host.gather(self.u.view(), View::of(&linked))?,
                v: host.gather(self.v.view(), View::of(&linked))?,
                distances: host.gather(self.distances.view(), View::of(&linked))?,
                records: host.gather(self.records.view(), View::of(&linked))?,
                ..self
            })
        }
    }

    pub fn edges(&self) -> EdgeView<'_> {
        let shape = Shape { weights: Some(WeightType::F64), has_ids: false };
        // SAFETY: the ends are points.
        let ends = unsafe { EdgeView::of_ends(self.points, self.u.view(), self.v.view()) };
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
