//! Sampled edges, by which the order of preference is cut into windows.

use super::filters::{Order, flag_open};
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

/// About `count` of some edges whose ids are consecutive. They are on the host, or on `device`.
pub fn draw(device: &Device, edges: EdgeView, goal: Goal, count: usize) -> Result<Vec<Sample>> {
    let mut positions = Vec::from_iter(spread_sample(edges.len(), count.min(edges.len())));
    positions.dedup();
    let [u, v, narrow] = [edges.u, edges.v, edges.narrow].map(|it| pick(device, it, &positions));
    let (u, v, narrow, wide) = (u?, v?, narrow?, pick(device, edges.wide, &positions)?);
    let sample = |(at, &position): (usize, &usize)| {
        let key = match edges.shape.weights {
            Some(WeightType::I64) => goal.key(wide[at] as i64),
            Some(WeightType::F64) => goal.key(f64::from_bits(wide[at])),
            _ => goal.key(narrow[at]),
        };
        [key, edges.first_id + position as u64, u64::from(u[at]) << 32 | u64::from(v[at])]
    };
    Ok(positions.iter().enumerate().map(sample).collect())
}

fn pick<T: bytemuck::Pod>(device: &Device, column: View<T>, positions: &[usize]) -> Result<Vec<T>> {
    if column.len() == 0 {
        return Ok(Vec::new());
    } else if !column.is_on_gpu() {
        return Ok(positions.iter().map(|&at| column.on_host()[at]).collect());
    }
    let positions = Vec::from_iter(positions.iter().map(|&it| it as u32));
    device.release(device.gather(column, device.copy_of(View::of(&positions))?.view())?)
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

    /// Those from `first` on that join two sets.
    pub fn open(&self, roots: &Numbering, first: Order) -> Result<Vec<Order>> {
        let ends = EdgeView::of_ends(self.vertices, self.ends[0].view(), self.ends[1].view());
        let open = flag_open(self.store, ends, Some(roots), None)?.into_bits(self.store)?;
        Ok(open.ones().map(|at| self.orders[at]).filter(|&order| order >= first).collect())
    }
}
