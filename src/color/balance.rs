//! Evening out the classes, by moving vertices from one class at a time to smaller ones.

use super::conflicts::Share;
use super::kernels::{self, BalanceArgs, MOST_TARGETS};
use crate::Result;
use crate::device::{NONE, ViewMut};
use crate::progress::Progress;

// These decide the colours, so they are the same on every device.
/// A class that is this close to the mean is left as it is.
const CLOSE_ONE_IN: u64 = 50;
const MOST_SWEEPS: u32 = 12;
/// An item looks at about this many vertices, unless it would then have fewer moves than this to make.
const VERTICES_AN_ITEM: usize = 16;
const LEAST_MOVES: u64 = 4;
/// A class stops offering its vertices after so many groups of targets have taken none.
const MOST_FAILURES: u32 = 4;

/// The share is a whole graph, and `sizes` are those of its classes.
pub fn balance(
    share: &Share,
    colors: ViewMut<u32>,
    sizes: &mut [u64],
    progress: &dyn Progress,
) -> Result<()> {
    assert!(share.ghosts.is_none() && colors.len() == share.lists.count());
    let mean = (colors.len() as u64).div_ceil(sizes.len().max(1) as u64);
    let is_too_large = |size: u64| size > mean + mean / CLOSE_ONE_IN;
    for sweep in 0..MOST_SWEEPS {
        let (before, mut sources) = (sizes.to_vec(), Vec::from_iter(0..sizes.len()));
        sources.sort_by_key(|&class| std::cmp::Reverse(sizes[class]));
        let (mut least, mut most) = extremes(sizes);
        for source in sources {
            progress.check()?;
            if !is_too_large(most) {
                return Ok(());
            }
            // Where no direct move is left, the others make room by giving to the smallest.
            let level = if sweep % 2 == 0 { mean } else { u64::midpoint(sizes[source] + 1, least) };
            if sweep % 2 == 0 && !is_too_large(sizes[source]) {
                break;
            } else if sizes[source] > level + mean / CLOSE_ONE_IN {
                // Items that run out of vertices leave some targets with room, which another pass fills.
                let mut surplus = u64::MAX;
                while (1..=surplus / 2).contains(&(sizes[source] - level)) {
                    surplus = sizes[source] - level;
                    drain(share, colors, sizes, source, level)?;
                    if sizes.len() <= MOST_TARGETS {
                        break;
                    }
                }
                (least, most) = extremes(sizes);
            }
        }
        if sweep % 2 == 1 && sizes == before {
            break;
        }
    }
    Ok(())
}

fn extremes(sizes: &[u64]) -> (u64, u64) {
    sizes.iter().fold((u64::MAX, 0), |(least, most), &size| (least.min(size), most.max(size)))
}

/// Brings the class down towards `level`, and no other above it.
fn drain(
    share: &Share,
    colors: ViewMut<u32>,
    sizes: &mut [u64],
    source: usize,
    level: u64,
) -> Result<()> {
    let device = &share.device;
    let class = BalanceArgs {
        graph: share.conflicts(),
        colors,
        source: source as u32,
        ..Default::default()
    };
    let flags = device.flag(kernels::flag_class, colors.len(), class)?;
    let vertices = device.flagged(&flags.ranks(device)?, colors.len())?;

    let mut smaller = Vec::from_iter((0..sizes.len()).filter(|&class| sizes[class] < level));
    smaller.sort_by_key(|&class| sizes[class]);
    let mut places = vec![NONE; sizes.len()];
    (0..).zip(&smaller).for_each(|(place, &class)| places[class] = place);
    let places = device.adopt(places)?;
    // Each group of targets gets the vertices that follow those of the last.
    let (mut failures, mut start) = (0, 0);
    for (first_place, targets) in (0..).step_by(MOST_TARGETS).zip(smaller.chunks(MOST_TARGETS)) {
        let surplus = sizes[source] - level;
        if surplus == 0 || failures == MOST_FAILURES {
            break;
        }
        let mut arguments =
            BalanceArgs { vertices: vertices.view(), vertex_count: vertices.len() as u32, ..class };
        for (place, &class) in targets.iter().enumerate() {
            (arguments.targets[place], arguments.capacities[place]) =
                (class as u32, (level - sizes[class]) as u32);
        }
        let moves = surplus.min(arguments.capacities.iter().map(|&room| u64::from(room)).sum());
        let items = (vertices.len() / VERTICES_AN_ITEM).min((moves / LEAST_MOVES) as usize).max(1);
        let mut counts = device.zeros(MOST_TARGETS + 1)?;
        (arguments.places, arguments.counts) = (places.view(), counts.view_mut());
        (arguments.start, arguments.first_place) = (start as u32, first_place);
        (arguments.surplus, arguments.item_count) = (surplus as u32, items as u32);
        device.run_in_tasks(kernels::move_to_smaller, items, 256, arguments)?;
        let counts = device.release(counts)?;
        let (moved, reach) = (&counts[..MOST_TARGETS], counts[MOST_TARGETS]);
        start = (start + reach) % vertices.len() as u64;
        failures += u32::from(moved.iter().all(|&count| count == 0));
        for (&class, count) in targets.iter().zip(moved) {
            sizes[class] += count;
            sizes[source] -= count;
        }
    }
    Ok(())
}
