//! What both back ends get for their part of a search.

use crate::Result;
use crate::device::View;
use crate::points::Space;
use crate::points::kernels::{HOME_TURNS, TileOrder};
use crate::points::magnitudes::sample;
use crate::points::rows::HeldRows;
use crate::points::searcher::Filter;

/// The sample's furthest coordinate is scaled to at most this, which leaves half precision room for others.
const SCALED_REACH: f64 = 2048.0;

impl TileOrder<'_> {
    /// The number of turns in all stages together.
    pub fn count(tiles: usize) -> usize {
        if tiles <= HOME_TURNS { tiles } else { HOME_TURNS + tiles }
    }

    /// Near the golden section of `tiles` and coprime to it, so that its multiples spread over them all.
    pub fn scattering_stride(tiles: usize) -> u32 {
        let is_coprime = |&stride: &usize| {
            let (mut a, mut b) = (stride, tiles);
            while b > 0 {
                (a, b) = (b, a % b);
            }
            a == 1
        };
        ((tiles as f64 * 0.618) as usize..).find(is_coprime).expect("the next number is coprime")
            as u32
    }
}

/// Some points on the device, each with its row and its part of a filter.
#[derive(Clone, Copy)]
pub struct TilePoints<'a> {
    pub points: &'a HeldRows<'a>,
    pub ids: View<'a, u32>,
    pub filter: Filter<'a>,
}

/// Queries whose lists are being filled with the ids of references.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub queries: TilePoints<'a>,
    pub references: TilePoints<'a>,
    /// Whether the queries are among the references.
    pub is_own: bool,
    pub k: usize,
}

/// A centre and a scale that suit most points. Any would give the same neighbours.
pub struct Frame {
    pub centre: Vec<f64>,
    /// A power of two.
    pub scale: f64,
}

impl Frame {
    pub fn of(space: &Space) -> Result<Self> {
        if space.axes() == 0 {
            return Ok(Self { centre: Vec::new(), scale: 1.0 });
        }
        let sample = &space.with(sample(&space.array)?).as_doubles()?.array;
        let values = |axis| (0..sample.count).map(move |point| sample.value(point, axis));
        let count = sample.count as usize;
        let median = |axis| {
            *Vec::from_iter(values(axis)).select_nth_unstable_by(count / 2, f64::total_cmp).1
        };
        let centre: Vec<f64> = (0..space.axes()).map(median).collect();
        let offsets = centre
            .iter()
            .enumerate()
            .flat_map(|(axis, middle)| values(axis).map(move |value| (value - middle).abs()));
        let reach = offsets.fold(0.0, f64::max);
        let scale = if reach > 1e-130 { SCALED_REACH / reach } else { 1.0 };
        Ok(Self { centre, scale: libm::scalbn(1.0, libm::ilogb(scale)) })
    }
}
