//! A map of many vertices, drawn into pixels, so that a picture of millions is as quick to open as one
//! of few.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use resvg::tiny_skia::{IntSize, Pixmap};

use super::page::{MARGIN, Rgb, WIDTH};
use super::{Place, Projection};
use crate::model::{Forest, atomic_zeros};

/// Pixels of the drawing along one unit of the page.
pub const DETAIL: f64 = 2.0;
const MOST_HEIGHT: f64 = 820.0;
const TASK: usize = 1 << 14;
/// Pixels that edges may cover in all; past that, as in a forest with no locality, some are left out.
const MOST_STROKES: f64 = 1e8;

fn steps(from: [f64; 2], to: [f64; 2]) -> f64 {
    (to[0] - from[0]).abs().max((to[1] - from[1]).abs())
}

/// Each pixel sums what is drawn on it, so that the order of drawing does not matter.
pub struct Canvas {
    pub width: usize,
    pub height: usize,
    corner: [f64; 2],
    scale: f64,
    border: f64,
    /// The count above the red sum, and the green sum above the blue.
    cells: Vec<AtomicU64>,
}

impl Canvas {
    pub fn around(places: &[Place], border: f64) -> Self {
        let [(left, right), (bottom, top)] = [0, 1].map(|axis| {
            let values = || places.par_iter().with_min_len(TASK).map(move |place| place[axis]);
            (values().reduce(|| f64::MAX, f64::min), values().reduce(|| f64::MIN, f64::max))
        });
        let (across, up) = ((right - left).max(0.0), (top - bottom).max(0.0));
        let room = [WIDTH - 2.0 * MARGIN, MOST_HEIGHT].map(|length| length * DETAIL - 2.0 * border);
        let scale = Some((room[0] / across).min(room[1] / up))
            .filter(|scale| scale.is_finite())
            .unwrap_or(0.0);
        let [width, height] = [across, up]
            .map(|length| ((length * scale) as usize + 2 * border as usize).next_multiple_of(2));
        Self {
            width,
            height,
            corner: [left, top],
            scale,
            border,
            cells: atomic_zeros(2 * width * height),
        }
    }

    pub fn pixel(&self, [x, y]: Place) -> [f64; 2] {
        [x - self.corner[0], self.corner[1] - y].map(|offset| offset * self.scale + self.border)
    }

    /// Returns n, if it has drawn only one edge in n.
    pub fn edges(
        &self,
        projection: &Projection,
        forest: &Forest,
        radius: i64,
        color: impl Fn(u32) -> Rgb + Sync,
    ) -> usize {
        let Projection { places, periods, .. } = projection;
        let pixel = |vertex: u32| self.pixel(places[vertex as usize]);
        let edges = || forest.u.par_iter().zip(&forest.v).with_min_len(TASK);
        // Where `to` is as seen from `from`, which may be beyond a side that wraps around.
        let image = |from: u32, to: u32| {
            let (from, to) = (places[from as usize], places[to as usize]);
            let turns = |axis: usize| ((to[axis] - from[axis]) / periods[axis]).round();
            self.pixel([0, 1].map(|axis| {
                if turns(axis) == 0.0 { to[axis] } else { to[axis] - turns(axis) * periods[axis] }
            }))
        };
        let strokes: u64 = edges().map(|(&u, &v)| steps(pixel(u), image(u, v)) as u64).sum();
        let one_in = (strokes as f64 / MOST_STROKES).ceil().max(1.0) as usize;
        edges().step_by(one_in).for_each(|(&u, &v)| {
            self.line(pixel(u), image(u, v), radius, [color(u), color(v)]);
            if image(u, v) != pixel(v) {
                self.line(pixel(v), image(v, u), radius, [color(v), color(u)]);
            }
        });
        one_in
    }

    fn paint(&self, x: usize, y: usize, color: Rgb) {
        const FULL: u64 = 1 << 20;
        let [red, green, blue] = color.map(u64::from);
        if let Some([first, second]) = self
            .cells
            .as_chunks()
            .0
            .get(y * self.width + x)
            .filter(|cell| cell[0].load(Relaxed) >> 32 < FULL)
        {
            first.fetch_add(1 << 32 | red, Relaxed);
            second.fetch_add(green << 32 | blue, Relaxed);
        }
    }

    /// Each half has its end's colour.
    fn line(&self, from: [f64; 2], to: [f64; 2], radius: i64, colors: [Rgb; 2]) {
        let count = steps(from, to).ceil();
        for step in 1..count as usize {
            let along = step as f64 / count;
            let at = [0, 1].map(|axis| from[axis] + along * (to[axis] - from[axis]));
            self.dot(at, radius, colors[usize::from(along > 0.5)]);
        }
    }

    pub fn dot(&self, [x, y]: [f64; 2], radius: i64, color: Rgb) {
        let square = (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
        for (dx, dy) in square.filter(|(dx, dy)| dx * dx + dy * dy <= radius * radius + radius / 2)
        {
            let (x, y) = (x as i64 + dx, y as i64 + dy);
            if (0..self.width as i64).contains(&x) && y >= 0 {
                self.paint(x as usize, y as usize, color);
            }
        }
    }

    /// Where most pixels are drawn on many times, shade shows density, or all would be one blot.
    pub fn to_png(&self) -> Vec<u8> {
        let cells = || {
            self.cells
                .as_chunks::<2>()
                .0
                .iter()
                .map(|cell| cell.each_ref().map(|sum| sum.load(Relaxed)))
        };
        let mut counts: Vec<u64> =
            cells().map(|cell| cell[0] >> 32).filter(|&count| count > 0).collect();
        let rank = counts.len() * 95 / 100;
        let dense = if counts.is_empty() { 1 } else { *counts.select_nth_unstable(rank).1 };
        let shade = |[first, second]: [u64; 2]| {
            let count = first >> 32;
            let opacity = if count == 0 {
                0.0
            } else {
                (0.4 + 0.6 * (count as f64 + 1.0).ln() / (dense as f64 + 1.0).ln()).min(1.0)
            };
            let [red, green, blue] =
                [first as u32, (second >> 32) as u32, second as u32].map(|sum| {
                    (255.0 + opacity * (f64::from(sum) / count.max(1) as f64 - 255.0)) as u8
                });
            [red, green, blue, u8::MAX]
        };
        let size = IntSize::from_wh(self.width as u32, self.height as u32);
        let pixels =
            size.and_then(|size| Pixmap::from_vec(cells().flat_map(shade).collect(), size));
        pixels
            .and_then(|pixels| pixels.encode_png().ok())
            .expect("the canvas has a border, so it has pixels")
    }
}
