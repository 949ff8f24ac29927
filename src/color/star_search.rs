//! The orders that each effort tries for a star colouring, of a Hessian or of a matrix's columns and rows.

use std::ops::Range;

use super::classes::Colors;
use super::conflicts::Source;
use super::kernels::{self, StarOrderArgs};
use super::order::{Order, Ranking, SMALL_SIZE, TINY_SIZE};
use super::search::{self, usual_passes};
use super::solver::Solver;
use super::stars::StarSolver;
use super::{ColorOptions, ColorProblem, Effort, classes, readings, stencils};
use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::progress::{Amount, Progress, Silent};

// These decide the colours, so they are the same on every device.
/// By default, a small problem gets as many passes as make `SMALL_SIZE` visits, up to this many.
const MOST_PASSES: usize = 24;

/// Which vertices go first, and which last.
#[derive(Clone)]
struct Stages {
    /// Those that go before the others, unless they are hubs.
    side: Range<usize>,
    /// Hubs have more neighbours, and go last. Two that went first could take one colour, and all their
    /// common neighbours would then have to differ.
    most_degree: u32,
}

/// The colouring with the fewest colours so far; of equal ones, the first.
struct Best<'a, 'm> {
    solver: &'a Solver<'a, 'm>,
    stars: StarSolver<'a>,
    source: Source<'a>,
    colors: Option<Colors>,
    /// The order that came closest, and how many colours it gave.
    order: Option<(Buffer<u32>, u32)>,
}

pub fn search<'a>(
    solver: &'a Solver<'a, '_>,
    source: Source<'a>,
    options: &ColorOptions,
    progress: &dyn Progress,
) -> Result<(Colors, Ranking)> {
    let (effort, device) = (options.effort(), &solver.share.device);
    let stars = StarSolver::new(solver.share, solver.member.progress())?;
    let mut best = Best { solver, stars, source, colors: None, order: None };
    let is_thorough = matches!(effort, Effort::Default | Effort::Best);
    let is_small = effort == Effort::Best || solver.size <= SMALL_SIZE;
    if is_thorough
        && source.problem == ColorProblem::Hessian
        && let Some(stencil) = stencils::color(solver, true)?
    {
        // A whole stencil's lattice seldom loses to first-fit, but a sparse part of one may.
        if stencil.is_optimal && !is_small {
            return Ok((stencil.colors, Ranking::default()));
        }
        best.colors = Some(stencil.colors);
    }

    let (ranks, ranking) = match effort {
        Effort::Fast => (device.allocate(0)?, Ranking::default()),
        _ => solver.rank(Order::SmallestLast(options.peeling()))?,
    };
    let is_tiny = is_thorough && (effort == Effort::Best || solver.size <= TINY_SIZE);
    for stages in best.stages(is_tiny)? {
        best.try_order(&stages, ranks.view(), false)?;
        if is_thorough {
            best.try_order(&stages, ranks.view(), true)?;
            best.try_order(&stages, View::default(), false)?;
        }
        if is_tiny {
            best.try_order(&stages, View::default(), true)?;
        }
    }
    drop(ranks);
    if effort == Effort::Best {
        let passes = options.passes.unwrap_or(usual_passes(4 * solver.size));
        progress.begin("Recolouring", Amount::Items(passes.into()));
        best.promote(passes, progress)?;
    } else if is_thorough {
        best.promote((SMALL_SIZE / (1 + solver.size)).min(MOST_PASSES) as u32, &Silent)?;
    }
    best.order = None;
    if source.problem == ColorProblem::Both {
        best.try_one_side(ColorProblem::Rows, options)?;
        best.try_one_side(ColorProblem::Columns, options)?;
    }
    Ok((best.colors.expect("the first order has no limit"), ranking))
}

impl Best<'_, '_> {
    fn device(&self) -> &Device {
        &self.solver.share.device
    }

    fn count(&self) -> u32 {
        self.colors.as_ref().map_or(u32::MAX, |it| it.count)
    }

    /// A matrix's rows and its columns, or else all vertices.
    fn sides(&self) -> Vec<Range<usize>> {
        let all = 0..self.solver.share.total_count;
        match self.source.columns_beside_rows() {
            Some(columns) => vec![columns as usize..all.end, 0..columns as usize],
            None => vec![all],
        }
    }

    /// From the most hubs to none.
    fn stages(&self, is_fine: bool) -> Result<Vec<Stages>> {
        let (lists, factor) = (&self.solver.share.lists, if is_fine { 2 } else { 4 });
        let mean = lists.ends.len().div_ceil(lists.count().max(1)).max(1) as u32;
        let mut all = Vec::new();
        for side in self.sides() {
            let mut most_degree = if is_fine { mean } else { factor * mean };
            let mut hubs_before = None;
            while hubs_before != Some(0) {
                let hubs = match most_degree < self.stars.highest_degree {
                    true => classes::count_longer(self.device(), lists, side.clone(), most_degree)?,
                    false => 0,
                };
                if hubs_before.replace(hubs) != Some(hubs) {
                    all.push(Stages { side: side.clone(), most_degree });
                }
                most_degree = most_degree.saturating_mul(factor);
            }
        }
        all.sort_by_key(|it| it.most_degree);
        Ok(all)
    }

    /// By falling rank or, without ranks, by rising number.
    fn try_order(&mut self, stages: &Stages, ranks: View<u32>, is_reversed: bool) -> Result<()> {
        let (device, lists) = (self.device(), &self.solver.share.lists);
        let mut keys = device.allocate(lists.count())?;
        let arguments = StarOrderArgs {
            lists: lists.csr(),
            ranks,
            keys: keys.view_mut(),
            is_reversed: is_reversed.into(),
            first: stages.side.start as u32,
            end: stages.side.end as u32,
            most_degree: stages.most_degree,
        };
        device.run(kernels::write_star_keys, lists.count(), arguments)?;
        let order = device.sort(&mut keys, u64::BITS)?;
        drop(keys);
        // A star colouring may need no fewer colours than the best, and yet fewer products.
        let most_colors = self.count().saturating_sub((self.sides().len() == 1).into());
        if let Some(colors) = self.stars.solve(&order, most_colors)? {
            let count = self.offer(colors)?;
            if self.order.as_ref().is_none_or(|it| count < it.1) {
                self.order = Some((order, count));
            }
        }
        Ok(())
    }

    /// Returns how many colours it has, once a matrix's are numbered by side.
    fn offer(&mut self, mut colors: Colors) -> Result<u32> {
        if let Some(columns) = self.source.columns_beside_rows() {
            colors = readings::number_by_side(self.source.arcs, self.device(), colors, columns)?;
        }
        let count = colors.count;
        if count < self.count() {
            self.colors = Some(colors);
        }
        Ok(count)
    }

    /// In each pass, the vertices that needed the last colour move halfway to the front of the order.
    fn promote(&mut self, passes: u32, progress: &dyn Progress) -> Result<()> {
        let Some((mut order, _)) = self.order.take().filter(|_| passes > 0) else { return Ok(()) };
        let (solver, most_colors) = (self.solver, self.count().saturating_mul(2));
        let device = &solver.share.device;
        for pass in 0..=passes {
            let Some(colors) = self.stars.solve(&order, most_colors)? else { break };
            let mut keys = device.allocate(order.len())?;
            let arguments = kernels::PromotionArgs {
                order: order.view(),
                colors: colors.values.view(),
                keys: keys.view_mut(),
                color_count: colors.count,
            };
            device.run(kernels::promote_last_color, order.len(), arguments)?;
            self.offer(colors)?;
            if pass < passes {
                order = device.sort(&mut keys, u32::BITS)?;
                progress.advance(1);
            }
        }
        Ok(())
    }

    /// Colours only a matrix's columns, or only its rows. That wins a tie, since it needs only one kind of product.
    fn try_one_side(&mut self, problem: ColorProblem, options: &ColorOptions) -> Result<()> {
        let (solver, mut sides) = (self.solver, self.sides());
        if problem == ColorProblem::Rows {
            sides.reverse();
        }
        let (device, nets, colored) = (&solver.share.device, sides[0].clone(), sides[1].clone());
        if classes::longest(device, &solver.share.lists, nets)?.max(1) >= self.count() {
            return Ok(());
        }
        let share = self.source.for_problem(problem).build(None)?.where_fastest()?;
        let side = Solver::new(&share, solver.member)?;
        let (colors, _) = search::search(&side, options, None, &Silent)?;
        if colors.count < self.count() {
            let mut all = vec![0; solver.share.total_count];
            let own = share.device.release(colors.values)?;
            all[colored].iter_mut().zip(own).for_each(|(to, color)| *to = color + 1);
            self.colors = Some(Colors { values: device.adopt(all)?, count: colors.count + 1 });
        }
        Ok(())
    }
}
