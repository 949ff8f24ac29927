//! A map of few vertices, in which each is a shape of its own.

use std::f64::consts::TAU;

use svg::node::element::{Circle, Path};

use super::groups::rounded;
use super::names::{Area, Dot, overlap};
use super::page::{Page, hex, text};
use crate::model::Forest;

const EDGE: &str = "#a8a8a8";
const WEIGHT_SIZE: f64 = 10.0;

/// An edge within a group has its colour. The larger dots lie below the smaller.
pub fn add_shapes(page: &mut Page, dots: &[Dot], forest: Option<&Forest>) {
    for (&u, &v) in forest.iter().flat_map(|it| it.u.iter().zip(&it.v)) {
        let (from, to) = (&dots[u as usize], &dots[v as usize]);
        let is_within = from.colors.iter().chain(&to.colors).all(|&it| it == from.colors[0]);
        let ([x, y], [to_x, to_y]) = (from.place, to.place);
        let line = Path::new().set("d", format!("M{x:.1} {y:.1}L{to_x:.1} {to_y:.1}"));
        let color = if is_within { hex(from.colors[0]) } else { EDGE.into() };
        page.add(line.set("stroke", color).set("stroke-width", 1.3));
    }
    let mut order = Vec::from_iter(dots);
    order.sort_by(|a, b| b.radius.total_cmp(&a.radius));
    for Dot { place: [x, y], radius, colors } in order {
        let circle =
            Circle::new().set("cx", *x as f32).set("cy", *y as f32).set("r", *radius as f32);
        page.add(
            circle.set("fill", hex(colors[0])).set("stroke", "white").set("stroke-width", 0.5),
        );
        let on_rim = |rows: usize| {
            let (across, up) = (TAU * rows as f64 / colors.len() as f64).sin_cos();
            format!("{:.1} {:.1}", x + radius * across, y - radius * up)
        };
        let mut before = 0;
        for slice in colors.chunk_by(|a, b| a == b).filter(|it| it.len() < colors.len()) {
            let (from, to) = (on_rim(before), on_rim(before + slice.len()));
            let is_most = u8::from(2 * slice.len() > colors.len());
            let outline =
                format!("M{x:.1} {y:.1}L{from}A{radius:.1} {radius:.1} 0 {is_most} 1 {to}Z");
            page.add(Path::new().set("d", outline).set("fill", hex(slice[0])));
            before += slice.len();
        }
    }
}

/// Writes each edge's weight on its middle, where that covers nothing that is `taken`.
pub fn add_weights(page: &mut Page, dots: &[Dot], forest: &Forest, taken: &mut Vec<Area>) {
    for ((&u, &v), &weight) in forest.u.iter().zip(&forest.v).zip(forest.weights.to_f64().iter()) {
        let [x, y] = [0, 1]
            .map(|axis| f64::midpoint(dots[u as usize].place[axis], dots[v as usize].place[axis]));
        let label = rounded(weight);
        let (wide, high) = (0.33 * WEIGHT_SIZE * label.len() as f64, WEIGHT_SIZE / 2.0);
        let area = [x - wide, y - high, x + wide, y + high];
        if taken.iter().all(|other| overlap(&area, other) == 0.0) {
            page.rectangle(area[0]..area[2], area[1]..area[3], "white");
            let label = text(x, y + 3.5, &label).set("font-size", WEIGHT_SIZE);
            page.add(label.set("text-anchor", "middle").set("fill", "#b04000"));
            taken.push(area);
        }
    }
}
