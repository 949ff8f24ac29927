//! The best effort: the best of several orders, then iterated greedy recolouring (Culberson 1992).

use super::{Adjacency, Coloring, Order, Peeling, class_sizes};
use crate::Result;
use crate::model::mix;
use crate::progress::{Amount, Progress};

/// Further tries of the default order, with other tie-breaks.
const SALTS: u32 = 4;

/// As many as make about a billion visits to arcs, within bounds. A count, so that results repeat.
pub fn default_passes(graph: &Adjacency) -> u32 {
    (1_000_000_000 / (1 + graph.vertex_count() + graph.arc_count())).clamp(8, 2000) as u32
}

/// `solve` colours the graph first-fit in an order, with a salt for ties.
pub fn search(
    graph: &Adjacency,
    peeling: Peeling,
    passes: u32,
    solve: &mut dyn FnMut(Order, u32) -> Result<Coloring>,
    progress: &dyn Progress,
) -> Result<Coloring> {
    progress.begin("Colouring", Amount::Items(passes.into()));
    let sides = breadth_first_sides(graph);
    let others = [Order::SmallestLast(Peeling::EXACT), Order::LargestFirst, Order::Given(&sides)];
    let salted = (1..=SALTS).map(|salt| (Order::SmallestLast(peeling), mix(salt.into()) as u32));
    let mut best = solve(Order::SmallestLast(peeling), 0)?;
    for (order, salt) in others.map(|order| (order, 0)).into_iter().chain(salted) {
        let colors = solve(order, salt)?.colors;
        if colors.iter().max() < best.colors.iter().max() {
            best.colors = colors;
        }
    }
    // First-fit in any order that keeps each class together needs no more colours than there are classes.
    for pass in 0..passes {
        let sizes = class_sizes(&best.colors);
        if sizes.len() <= 2 {
            break;
        }
        let class_ranks = class_ranks(&sizes, pass);
        let ranks: Vec<u32> =
            best.colors.iter().map(|&color| class_ranks[color as usize]).collect();
        best.colors = solve(Order::Given(&ranks), 0)?.colors;
        progress.advance(1);
    }
    Ok(best)
}

/// Classes go in reverse, largest first, or shuffled, in Culberson's proportions of 5, 5 and 3.
fn class_ranks(sizes: &[u64], pass: u32) -> Vec<u32> {
    let draw = mix(pass.into());
    let mut classes: Vec<usize> = (0..sizes.len()).collect();
    match draw % 13 {
        0..5 => {}
        5..10 => classes.sort_by_key(|&class| sizes[class]),
        _ => classes.sort_by_key(|&class| mix(draw ^ class as u64)),
    }
    let mut ranks = vec![0; sizes.len()];
    (0..).zip(classes).for_each(|(rank, class)| ranks[class] = rank);
    ranks
}

/// Whether each vertex is an odd number of steps from its component's first. As ranks, these give
/// a bipartite graph two colours.
fn breadth_first_sides(graph: &Adjacency) -> Vec<u32> {
    const UNSEEN: u32 = 2;
    let mut sides = vec![UNSEEN; graph.vertex_count()];
    let mut queue = std::collections::VecDeque::new();
    for start in 0..sides.len() {
        if sides[start] == UNSEEN {
            sides[start] = 0;
            queue.push_back(start as u32);
        }
        while let Some(vertex) = queue.pop_front() {
            for &end in graph.neighbours(vertex) {
                if sides[end as usize] == UNSEEN {
                    sides[end as usize] = 1 - sides[vertex as usize];
                    queue.push_back(end);
                }
            }
        }
    }
    sides
}
