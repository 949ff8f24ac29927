//! The orders that each effort tries, and iterated greedy recolouring (Culberson 1992).

use rayon::prelude::*;

use super::classes::Colors;
use super::order::{Order, Peeling, Ranking, SMALL_SIZE, TINY_SIZE};
use super::solver::Solver;
use super::tuning::{CPU_TASK, JOINED_EDGES};
use super::{ColorOptions, Effort, Theta, stencils};
use crate::Result;
use crate::device::{Buffer, Device, EdgeView, UnionFind, View};
use crate::model::mix;
use crate::progress::{Amount, Progress, Silent};

/// Further tries of the default order, with other tie-breaks.
const SALTS: u32 = 4;
/// The passes that a tiny problem with nets gets by default. Each colour that they save is a product with the Jacobian.
const TINY_PASSES: u32 = 8;

/// The colouring with the fewest colours so far; of equal ones, the first.
struct Best<'a, 'm> {
    solver: &'a Solver<'a, 'm>,
    colors: Colors,
}

impl Best<'_, '_> {
    /// No colouring of a graph with an edge has fewer than two colours.
    fn may_improve(&self) -> bool {
        self.colors.count > self.solver.share.largest_net.unwrap_or(2)
    }

    fn offer(&mut self, colors: Colors) -> Result<()> {
        if colors.count < self.colors.count {
            self.colors = self.solver.put_aside(colors)?;
        }
        Ok(())
    }

    fn try_order(&mut self, order: Order, salt: u32) -> Result<()> {
        if self.may_improve() { self.offer(self.solver.solve(order, salt)?.0) } else { Ok(()) }
    }
}

/// `edges` are the whole graph's, on the host. Only the best effort reads them, and only without nets.
pub fn search(
    solver: &Solver,
    options: &ColorOptions,
    edges: Option<EdgeView>,
    progress: &dyn Progress,
) -> Result<(Colors, Ranking)> {
    let (effort, peeling, largest_net) =
        (options.effort(), options.peeling(), solver.share.largest_net);
    let is_one_order = matches!(effort, Effort::Fast | Effort::Exact)
        || effort == Effort::Default && matches!(peeling.theta, Theta::Fixed(_));
    if is_one_order {
        return solver.solve(options.order(), 0);
    }
    let on_lattice = match stencils::color(solver, false)? {
        Some(stencil) if stencil.is_optimal => return Ok((stencil.colors, Ranking::default())),
        Some(stencil) => Some(solver.put_aside(stencil.colors)?),
        None => None,
    };
    let tries_natural_order = effort == Effort::Best || solver.is_structured()?;
    // With nets it is known when natural order cannot be beaten, and then no other need be tried.
    if let Some(bound) = largest_net.filter(|_| tries_natural_order)
        && let Some(colors) = solver.solve_in_natural_order(bound)?
    {
        return Ok((colors, Ranking::default()));
    }
    // Peeling passes over a net in each round that touches it, which takes several times as long as colouring.
    let is_peeled = largest_net.is_none() || solver.size <= SMALL_SIZE;
    let (colors, ranking) = solver
        .solve(if is_peeled { Order::SmallestLast(peeling) } else { Order::LargestFirst }, 0)?;
    let mut best = Best { solver, colors: solver.put_aside(colors)? };
    on_lattice.map_or(Ok(()), |colors| best.offer(colors))?;
    if tries_natural_order && best.colors.count > largest_net.map_or(2, |bound| bound + 1) {
        let found = solver.solve_in_natural_order(best.colors.count - 1)?;
        found.map_or(Ok(()), |colors| best.offer(colors))?;
    }
    let is_tiny = largest_net.is_some() && solver.size <= TINY_SIZE;
    if effort == Effort::Best || is_tiny {
        best.try_order(Order::SmallestLast(Peeling::EXACT), 0)?;
    }
    if is_tiny {
        recolor(&mut best, TINY_PASSES, &Silent)?;
    }
    if effort == Effort::Best {
        best.try_order(Order::LargestFirst, 0)?;
        if let Some(edges) = edges.filter(|it| largest_net.is_none() && it.vertices < u32::MAX / 2)
            && best.may_improve()
        {
            best.try_order(Order::Given(sides(solver, edges)?), 0)?;
        }
        for salt in 1..=SALTS {
            best.try_order(Order::SmallestLast(peeling), mix(salt.into()) as u32)?;
        }
        let passes = options.passes.unwrap_or(usual_passes(solver.size));
        progress.begin("Recolouring", Amount::Items(passes.into()));
        recolor(&mut best, passes, progress)?;
    }
    Ok((best.colors, ranking))
}

/// As many as make about a billion visits to arcs, within bounds. A count, so that results repeat.
pub fn usual_passes(visits_a_pass: usize) -> u32 {
    (1_000_000_000 / (1 + visits_a_pass)).clamp(8, 2000) as u32
}

/// First-fit in any order that keeps each class together needs no more colours than there are classes.
fn recolor(best: &mut Best, passes: u32, progress: &dyn Progress) -> Result<()> {
    let (solver, device) = (best.solver, &best.solver.share.device);
    for pass in 0..passes {
        if !best.may_improve() {
            break;
        }
        let of_classes = device.adopt(class_ranks(&solver.class_sizes(&best.colors)?, pass))?;
        let ranks = device.gather(of_classes.view(), best.colors.values.view())?;
        drop(of_classes);
        best.colors = solver.put_aside(solver.solve(Order::Given(ranks), 0)?.0)?;
        progress.advance(1);
    }
    Ok(())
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

/// The side of each of the share's vertices, in the components that are bipartite. As ranks, these give
/// such a component two colours.
fn sides(solver: &Solver, edges: EdgeView) -> Result<Buffer<u32>> {
    // Each vertex has a member for either side, and an edge joins its ends' opposite ones.
    let (members, host) = (2 * edges.vertices, Device::host());
    let mut sets = UnionFind::new(host, members)?;
    for (u, v) in edges.u.on_host().chunks(JOINED_EDGES).zip(edges.v.on_host().chunks(JOINED_EDGES))
    {
        let ends = u.par_iter().zip(v).with_min_len(CPU_TASK);
        // A self-loop joins each member to itself.
        let (first, second): (Vec<_>, Vec<_>) = ends
            .map(|(&u, &v)| (2 * u, 2 * v + u32::from(u != v)))
            .map(|(a, b)| ([a, a ^ 1], [b, b ^ 1]))
            .unzip();
        let [first, second] = [&first, &second].map(|ends| View::of(ends.as_flattened()));
        sets.join(EdgeView::of_ends(members, first, second))?;
    }
    let roots = sets.roots()?.originals.view().on_host();
    let device = &solver.share.device;
    let ids = solver.share.ghosts.as_ref().map(|it| device.read(it.ids.view())).transpose()?;
    let side =
        |vertex: usize| roots[2 * ids.as_ref().map_or(vertex, |ids| ids[vertex] as usize)] % 2;
    let sides: Vec<u32> =
        (0..solver.share.lists.count()).into_par_iter().with_min_len(CPU_TASK).map(side).collect();
    device.copy_of(View::of(&sides))
}
