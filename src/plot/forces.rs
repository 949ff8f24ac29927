//! Places for a large forest that fill the page. Edges are springs, all vertices repel each other, and a
//! pull to the middle keeps them in a disc. As in Hu's multilevel method (2005), a contracted forest is
//! laid out first, and far vertices act as one, after Barnes and Hut.

use rayon::prelude::*;

type Place = [f64; 2];

/// A group of vertices acts as one from this many times its width.
const FAR: f64 = 1.1;
const STIFFNESS: f64 = 5.0;
const MOST_STEPS: usize = 120;
/// The moves of vertices that one level may take. A level of millions stays as its parents lie.
const MOST_MOVES: usize = 1_200_000;
const GOLDEN_ANGLE: f64 = 2.399_963;

/// Each vertex has its parent, which comes after it, and the length of its edge to that. A typical one is 1.
pub fn spread(parents: &[Option<(usize, f64)>]) -> Vec<Place> {
    let count = parents.len();
    // A vertex that no child has joined joins its parent.
    let mut is_head = Vec::from_iter(parents.iter().map(Option::is_none));
    for (vertex, parent) in parents.iter().enumerate() {
        if let Some((parent, _)) = parent.filter(|_| !is_head[vertex]) {
            is_head[parent] = true;
        }
    }
    let heads = Vec::from_iter((0..count).filter(|&it| is_head[it]));
    let mut places = if heads.len() == count {
        Vec::from_iter((0..count).map(|it| on_spiral([0.0; 2], it, 1.0)))
    } else {
        let group = |vertex: usize| {
            let head = parents[vertex].filter(|_| !is_head[vertex]).map_or(vertex, |it| it.0);
            heads.partition_point(|&it| it < head)
        };
        let above = |&head: &usize| parents[head].map(|(parent, length)| (group(parent), length));
        let coarse = spread(&Vec::from_iter(heads.iter().map(above)));
        let (scale, mut joined) =
            ((count as f64 / heads.len() as f64).sqrt(), vec![0; heads.len()]);
        let place = |vertex| {
            joined[group(vertex)] += 1;
            on_spiral(coarse[group(vertex)].map(|it| it * scale), joined[group(vertex)], 0.2)
        };
        Vec::from_iter((0..count).map(place))
    };
    relax(parents, &mut places);
    places
}

fn on_spiral([x, y]: Place, turn: usize, spacing: f64) -> Place {
    let (up, across) = (turn as f64 * GOLDEN_ANGLE + x).sin_cos();
    let radius = spacing * (turn as f64).sqrt();
    [x + radius * across, y + radius * up]
}

fn relax(parents: &[Option<(usize, f64)>], places: &mut [Place]) {
    let steps = MOST_STEPS.min(MOST_MOVES / places.len().max(1));
    for step in 0..steps {
        let cells = cells_of(places);
        let push = |&place: &Place| {
            let away = repulsion(&cells, place);
            [away[0] - place[0], away[1] - place[1]]
        };
        let mut forces: Vec<Place> = places.par_iter().with_min_len(256).map(push).collect();
        for (vertex, parent) in parents.iter().enumerate() {
            let Some((parent, length)) = *parent else { continue };
            let gap = [0, 1].map(|axis| places[parent][axis] - places[vertex][axis]);
            let pull = STIFFNESS * gap[0].hypot(gap[1]) / (length * length);
            for axis in 0..2 {
                forces[vertex][axis] += pull * gap[axis];
                forces[parent][axis] -= pull * gap[axis];
            }
        }
        let stride = 1.2 * 0.03f64.powf(step as f64 / steps as f64);
        for (place, [across, up]) in places.iter_mut().zip(forces) {
            let share = stride / across.hypot(up).max(1.0);
            *place = [place[0] + share * across, place[1] + share * up];
        }
    }
}

/// Some vertices that lie together. The cells within it follow it, up to `end`.
struct Cell {
    middle: Place,
    count: f64,
    width: f64,
    end: usize,
}

/// A k-d tree.
fn cells_of(places: &[Place]) -> Vec<Cell> {
    fn add(places: &mut [Place], cells: &mut Vec<Cell>) {
        let along = |axis: usize| places.iter().map(move |it| it[axis]);
        let [wide, high] = [0, 1]
            .map(|it| along(it).fold(f64::MIN, f64::max) - along(it).fold(f64::MAX, f64::min));
        let (own, count) = (cells.len(), places.len() as f64);
        let middle = [0, 1].map(|it| along(it).sum::<f64>() / count);
        cells.push(Cell { middle, count, width: wide.max(high), end: 0 });
        if places.len() > 1 {
            let (half, axis) = (places.len() / 2, usize::from(high > wide));
            places.select_nth_unstable_by(half, |a, b| a[axis].total_cmp(&b[axis]));
            let (low, high) = places.split_at_mut(half);
            add(low, cells);
            add(high, cells);
        }
        cells[own].end = cells.len();
    }
    let mut cells = Vec::with_capacity(2 * places.len());
    add(&mut places.to_vec(), &mut cells);
    cells
}

fn repulsion(cells: &[Cell], [x, y]: Place) -> Place {
    let (mut sum, mut next) = ([0.0; 2], 0);
    while let Some(&Cell { middle, count, width, end }) = cells.get(next) {
        let [across, up] = [x - middle[0], y - middle[1]];
        let square = across * across + up * up;
        if square < (FAR * width) * (FAR * width) {
            next += 1;
            continue;
        }
        let strength = count / square.max(1e-6);
        (sum, next) = ([sum[0] + strength * across, sum[1] + strength * up], end);
    }
    sum
}
