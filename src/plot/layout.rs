//! Places for a forest whose vertices have none. In a small one, each subtree gets a wedge in proportion to
//! its leaves, so that no two edges cross, and the wedges are then spread out: Felsenstein's equal-angle
//! and equal-daylight methods. A large one would be all spikes that way, so forces lay it out.

use std::f64::consts::TAU;

use super::names::MOST_NAMED;
use super::stacks::growth;
use super::{Place, Projection, Stacks, forces};
use crate::model::{Forest, Goal};

/// Between two trees, in typical edges.
const GAP: f64 = 1.5;

/// The rows of each of the `stacks` share a place.
pub fn tree_layout(forest: &Forest, stacks: Option<&Stacks>) -> Projection {
    let drawn = stacks.map_or(forest, |it| &it.forest);
    let mut lengths = edge_lengths(drawn);
    if let Some(stacks) = stacks {
        // A large vertex must not cover its neighbours.
        let room = |stack: &u32| 0.6 * (growth(stacks.members[*stack as usize].len()) - 1.0);
        lengths
            .iter_mut()
            .zip(drawn.u.iter().zip(&drawn.v))
            .for_each(|(length, (u, v))| *length += room(u) + room(v));
    }
    let places = if drawn.components.len() <= MOST_NAMED {
        by_wedges(drawn, &lengths)
    } else {
        by_forces(drawn, &lengths)
    };
    let weight = if forest.goal == Goal::Minimum { "higher" } else { "lower" };
    let mut note = format!("Positions are arbitrary; edges of {weight} weight tend to be longer");
    note.extend(stacks.map(|_| "; equal rows are one larger vertex"));
    match stacks {
        Some(stacks) => {
            Projection::plain(stacks.of.iter().map(|&it| places[it as usize]).collect(), note)
        }
        None => Projection::plain(places, note),
    }
}

fn by_forces(forest: &Forest, lengths: &[f64]) -> Vec<Place> {
    let (order, parents) = forest.order_from_leaves();
    let mut ranks = vec![0; order.len()];
    order.iter().enumerate().for_each(|(rank, &vertex)| ranks[vertex] = rank);
    let above =
        |&vertex: &usize| parents[vertex].map(|(parent, edge)| (ranks[parent], lengths[edge]));
    let places = forces::spread(&Vec::from_iter(order.iter().map(above)));
    ranks.into_iter().map(|rank| places[rank]).collect()
}

fn by_wedges(forest: &Forest, lengths: &[f64]) -> Vec<Place> {
    let (order, parents) = forest.order_from_leaves();
    let count = order.len();
    let mut leaves = vec![0.0; count];
    for &vertex in &order {
        leaves[vertex] = f64::max(leaves[vertex], 1.0);
        parents[vertex].iter().for_each(|&(parent, _)| leaves[parent] += leaves[vertex]);
    }
    // The start of what is left of each vertex's wedge, and the angle of one leaf.
    let (mut places, mut wedges) = (vec![[0.0; 2]; count], vec![(0.0, 0.0); count]);
    for &vertex in order.iter().rev() {
        let Some((parent, edge)) = parents[vertex] else {
            wedges[vertex] = (-TAU / 4.0, TAU / leaves[vertex]);
            continue;
        };
        let (start, each) = wedges[parent];
        (wedges[vertex], wedges[parent].0) = ((start, each), start + each * leaves[vertex]);
        let (up, across) = (start + each * leaves[vertex] / 2.0).sin_cos();
        places[vertex] =
            [places[parent][0] + lengths[edge] * across, places[parent][1] + lengths[edge] * up];
    }
    let mut neighbours = vec![Vec::new(); count];
    for (vertex, (parent, _)) in (0..).zip(parents).filter_map(|(at, it)| Some((at, it?))) {
        neighbours[vertex].push(parent);
        neighbours[parent].push(vertex);
    }
    for &vertex in order.iter().rev().cycle().take(3 * count) {
        spread_around(vertex, &neighbours, &mut places);
    }
    set_side_by_side(&mut places, &forest.components);
    places
}

/// Turns the branches at `pivot` halfway to where the angles between them would be equal.
fn spread_around(pivot: usize, neighbours: &[Vec<usize>], places: &mut [Place]) {
    let [x, y] = places[pivot];
    let angle = |vertex: usize| (places[vertex][1] - y).atan2(places[vertex][0] - x);
    let branch = |&first: &usize| {
        // Each vertex, the one before it, and its angle, which does not wrap around.
        let (mut members, mut next) = (vec![(first, pivot, angle(first))], 0);
        while let Some(&(vertex, before, own)) = members.get(next) {
            let nearest = |other: f64| other + TAU * ((own - other) / TAU).round();
            let others = neighbours[vertex].iter().filter(|&&it| it != before);
            members.extend(others.map(|&it| (it, vertex, nearest(angle(it)))));
            next += 1;
        }
        let angles = || members.iter().map(|member| member.2);
        (angles().fold(f64::MAX, f64::min), angles().fold(f64::MIN, f64::max), members)
    };
    let mut branches = Vec::from_iter(neighbours[pivot].iter().map(branch));
    branches.sort_by(|a, b| a.2[0].2.total_cmp(&b.2[0].2));
    let daylight = TAU - branches.iter().map(|(low, high, _)| high - low).sum::<f64>();
    let is_apart = branches.iter().zip(branches.iter().skip(1)).all(|(a, b)| a.1 < b.0);
    let Some(mut start) = branches.first().map(|it| it.0).filter(|_| daylight > 0.0) else {
        return;
    };
    // Halfway between overlapping branches and parted ones, edges might cross.
    let share = if is_apart && branches[branches.len() - 1].1 < start + TAU { 0.5 } else { 1.0 };
    for (low, high, members) in &branches {
        let (sine, cosine) = (share * (start - low)).sin_cos();
        for &(vertex, ..) in members {
            let [across, up] = [places[vertex][0] - x, places[vertex][1] - y];
            places[vertex] = [x + across * cosine - up * sine, y + across * sine + up * cosine];
        }
        start += high - low + daylight / branches.len() as f64;
    }
}

/// About 1 for a typical edge. The root keeps both the short and the long ones in sight.
fn edge_lengths(forest: &Forest) -> Vec<f64> {
    let weights = forest.weights.to_f64();
    let finite = || weights.iter().copied().filter(|weight| weight.is_finite());
    let best = match forest.goal {
        Goal::Minimum => finite().fold(0.0, f64::min),
        Goal::Maximum => finite().fold(f64::MIN, f64::max),
    };
    let mut spans =
        Vec::from_iter(finite().map(|weight| (weight - best).abs()).filter(|&it| it > 0.0));
    let middle = spans.len() / 2;
    let typical = if spans.is_empty() {
        1.0
    } else {
        *spans.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    weights
        .iter()
        .map(|weight| 0.6 + 0.4 * ((weight - best).abs() / typical).sqrt().min(5.0))
        .collect()
}

/// In rows, the tallest tree first.
fn set_side_by_side(places: &mut [Place], trees: &[u32]) {
    let mut boxes = vec![[[0.0f64; 2]; 2]; trees.iter().max().map_or(0, |&last| last as usize + 1)];
    for (place, &tree) in places.iter().zip(trees) {
        let [low, high] = &mut boxes[tree as usize];
        (0..2).for_each(|axis| {
            (low[axis], high[axis]) = (low[axis].min(place[axis]), high[axis].max(place[axis]))
        });
    }
    let size = |tree: usize| [0, 1].map(|axis| boxes[tree][1][axis] - boxes[tree][0][axis] + GAP);
    let mut order = Vec::from_iter(0..boxes.len());
    order.sort_by(|&a, &b| size(b)[1].total_cmp(&size(a)[1]));
    let area: f64 = order.iter().map(|&tree| size(tree)[0] * size(tree)[1]).sum();
    let width = order.iter().map(|&tree| size(tree)[0]).fold((1.4 * area).sqrt(), f64::max);
    let (mut shifts, mut corner, mut bottom) = (vec![[0.0; 2]; boxes.len()], [0.0; 2], 0.0f64);
    for tree in order {
        if corner[0] + size(tree)[0] > width {
            corner = [0.0, bottom];
        }
        shifts[tree] = [corner[0] - boxes[tree][0][0], corner[1] - boxes[tree][1][1]];
        (corner[0], bottom) = (corner[0] + size(tree)[0], bottom.min(corner[1] - size(tree)[1]));
    }
    for (place, &tree) in places.iter_mut().zip(trees) {
        *place = [0, 1].map(|axis| place[axis] + shifts[tree as usize][axis]);
    }
}
