//! Loads as integers whose sum cannot overflow, and how much of them a part may take.

use rayon::prelude::*;

use crate::tuning::{EVEN_LOAD_RATIO, MOST_SLACK_PERMILLE, SIZE_SLACK_PERMILLE, SLACK_PERMILLE};
use crate::{Cost, EdgeList};

/// A cost in units that keep the whole graph's load under about 2^60 and every load positive.
#[derive(Clone, Copy)]
pub struct Scale {
    per_vertex: u64,
    per_edge_end: u64,
}

impl Scale {
    pub fn new(graph: EdgeList, cost: Cost) -> Self {
        const TOTAL: f64 = (1u64 << 59) as f64;
        let vertex_bytes = cost.per_vertex as f64 * graph.vertex_count as f64;
        let edge_bytes = cost.per_edge as f64 * graph.u.len() as f64;
        let units_per_byte = TOTAL / (vertex_bytes + edge_bytes).max(1.0);
        Self {
            per_vertex: ((cost.per_vertex as f64 * units_per_byte) as u64).max(1),
            per_edge_end: (edge_bytes * units_per_byte / (2 * graph.u.len().max(1)) as f64) as u64,
        }
    }

    pub fn load(self, vertices: u64, edge_ends: u64) -> u64 {
        vertices * self.per_vertex + edge_ends * self.per_edge_end
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The load that no part should exceed.
    pub wanted: u64,
    /// The load above which balance matters more than keeping a part in one piece.
    pub tolerated: u64,
    /// How many vertices a part should have at most. None where loads differ so much that even
    /// counts would work against even loads.
    pub size: Option<u64>,
}

impl Limits {
    pub fn new(loads: &[u64], sizes: &[u32], parts: u32) -> Self {
        let (total, count) =
            (loads.iter().sum::<u64>(), sizes.iter().map(|&it| u64::from(it)).sum::<u64>());
        let each = loads.iter().zip(sizes).map(|(load, &size)| load / u64::from(size));
        let heaviest = each.max().unwrap_or(0);
        let share_with_slack = |total: u64, permille: u64| {
            let share = total.div_ceil(parts.into());
            share + (u128::from(share) * u128::from(permille) / 1000) as u64
        };
        let loads_are_even = heaviest / EVEN_LOAD_RATIO <= total / count;
        Self {
            wanted: share_with_slack(total, SLACK_PERMILLE),
            tolerated: share_with_slack(total, MOST_SLACK_PERMILLE),
            size: loads_are_even.then(|| share_with_slack(count, SIZE_SLACK_PERMILLE)),
        }
    }
}

/// Lowers each load that exceeds a part's share to exactly one share, so that such a vertex gets
/// a part to itself and the others are spread evenly. There must be more loads than parts.
pub fn cap_at_one_share(loads: &mut [u64], parts: u32) {
    let mut share = u64::MAX;
    loop {
        let (heavy_count, light_total, heaviest_light) = loads
            .par_iter()
            .map(|&load| if load > share { (1, 0, 0) } else { (0, load, load) })
            .reduce(|| (0, 0, 0), |a, b| (a.0 + b.0, a.1 + b.1, a.2.max(b.2)));
        share = light_total.div_ceil(u64::from(parts) - heavy_count);
        if heaviest_light <= share {
            if heavy_count > 0 {
                loads.par_iter_mut().for_each(|load| *load = share.min(*load));
            }
            return;
        }
    }
}
