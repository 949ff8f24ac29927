//! Sampled edges, by which the order of preference is cut into windows.

use super::filters::{Order, Sets, flag_open};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, Numbering, View, WeightType};
use crate::model::{Goal, spread_sample};

/// An edge's key, its id, and its ends.
pub type Sample = [u64; 3];

/// In the order of preference.
pub struct Samples<'a> {
    store: &'a Device,
    orders: Vec<Order>,
    ends: [Buffer<u32>; 2],
    vertices: u32,
}

/// About `count` of some edges whose ids are consecutive. They are on the host, or on `device`. An edge
/// that [`flag_open`] always leaves out is given as a loop.
pub fn draw(device: &Device, edges: EdgeView, goal: Goal, count: usize) -> Result<Vec<Sample>> {
    let mut positions = Vec::from_iter(spread_sample(edges.len(), count.min(edges.len())));
    positions.dedup();
    // Each comes after the edge that it may mirror.
    let pairs = Vec::from_iter(positions.iter().flat_map(|&it| [it.saturating_sub(1), it]));
    let on_gpu = || device.adopt(pairs.iter().map(|&it| it as u32).collect());
    let on_gpu = edges.u.is_on_gpu().then(on_gpu).transpose()?;
    let places = (&pairs[..], on_gpu.as_ref());
    let [u, v, narrow] = [edges.u, edges.v, edges.narrow].map(|it| pick(device, it, places));
    let (u, v, narrow, wide) = (u?, v?, narrow?, pick(device, edges.wide, places)?);
    let picked = EdgeView {
        shape: edges.counted().shape,
        narrow: View::of(&narrow),
        wide: View::of(&wide),
        ..EdgeView::of_ends(edges.vertices, View::of(&u), View::of(&v))
    };
    let open = flag_open(Device::host(), picked, None, None)?.into_bits(Device::host())?;
    let sample = |(at, &position): (usize, &usize)| {
        let key = match edges.shape.weights {
            Some(WeightType::I64) => goal.key(wide[at] as i64),
            Some(WeightType::F64) => goal.key(f64::from_bits(wide[at])),
            _ => goal.key(narrow[at]),
        };
        let other = if open.get(at) { v[at] } else { u[at] };
        [key, edges.first_id + position as u64, u64::from(u[at]) << 32 | u64::from(other)]
    };
    Ok((1..).step_by(2).zip(&positions).map(sample).collect())
}

/// The values at these positions, which a GPU has too if the column is there.
fn pick<T: bytemuck::Pod>(
    device: &Device,
    column: View<T>,
    (positions, on_gpu): (&[usize], Option<&Buffer<u32>>),
) -> Result<Vec<T>> {
    match on_gpu {
        _ if column.len() == 0 => Ok(Vec::new()),
        Some(positions) => device.release(device.gather(column, positions.view())?),
        None => Ok(positions.iter().map(|&at| column.on_host()[at]).collect()),
    }
}

impl<'a> Samples<'a> {
    /// What a device needs for each.
    pub const BYTES: u64 = 9;

    pub fn new(store: &'a Device, vertices: u32, mut samples: Vec<Sample>) -> Result<Self> {
        samples.sort_unstable();
        let [u, v] = [32, 0].map(|shift| {
            let ends = Vec::from_iter(samples.iter().map(|it| (it[2] >> shift) as u32));
            store.copy_of(View::of(&ends))
        });
        let orders = samples.iter().map(|it| (it[0], it[1])).collect();
        Ok(Self { store, orders, ends: [u?, v?], vertices })
    }

    /// How many stand for `edges` out of `total`.
    pub fn count_for(&self, edges: usize, total: usize) -> usize {
        ((edges as f64 * self.orders.len() as f64 / total as f64) as usize).max(1)
    }

    /// The edges out of `total` that so many stand for.
    pub fn edges_for(&self, count: usize, total: usize) -> usize {
        (count as f64 * total as f64 / self.orders.len() as f64) as usize
    }

    /// The sets of these roots. One that has most of the samples is known as the largest.
    pub fn sets<'b>(&self, roots: &'b Numbering) -> Result<Sets<'b>> {
        let sampled = self.store.gather(roots.originals.view(), self.ends[0].view())?;
        let mut sampled = self.store.release(sampled)?;
        sampled.sort_unstable();
        let commonest = sampled.chunk_by(u32::eq).max_by_key(|run| run.len());
        let largest = commonest.filter(|run| 2 * run.len() > sampled.len()).map(|run| run[0]);
        Sets::new(self.store, roots, largest)
    }

    /// Those from `first` on that join two sets.
    pub fn open(&self, sets: &Sets, first: Order) -> Result<Vec<Order>> {
        let ends = EdgeView::of_ends(self.vertices, self.ends[0].view(), self.ends[1].view());
        let open = flag_open(self.store, ends, Some(sets), None)?.into_bits(self.store)?;
        Ok(open.ones().map(|at| self.orders[at]).filter(|&order| order >= first).collect())
    }
}
