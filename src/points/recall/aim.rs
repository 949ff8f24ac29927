//! Choosing how widely points probe, from the true neighbours of a sample.

use std::sync::Arc;

use rayon::prelude::*;

use crate::Result;
use crate::device::{NONE, View};
use crate::model::spread_sample;
use crate::points::searcher::Request;
use crate::points::sketches::{Cells, Probing, Setting, Sketch, SketchSearcher, most_cells};
use crate::points::tuning::{LIST_GROWTH, MANY_DIMENSIONS_K};
use crate::points::{Lists, Space};

/// The points whose true neighbours are found.
const SAMPLE: usize = 2048;
/// The sample's recall has to exceed the aim by so many of its standard errors.
const STANDARD_ERRORS: f64 = 1.5;
/// Those of the sample that show how many pairs probing would look at.
const COSTED: usize = 128;
/// A pair costs about this many times as much in a probe as in an exact search.
const PROBE_COST: usize = 2;
/// The sample's lists within a radius are cut off at this length.
const MOST_CLOSE: usize = 1024;
const LEAST_CELLS: usize = 16;

/// The pairs of which a share has to be found.
#[derive(Clone, Copy)]
pub enum Sought<'a> {
    /// Each point's so many nearest others.
    Nearest(usize),
    /// The same for other points.
    NearestTo(&'a Space<'a>, usize),
    /// Those within this key.
    Close(f64),
}

/// The probing that meets a `recall`, with what it finds of the sample's pairs. None if an exact search
/// would take no longer.
pub fn aim(
    searcher: &dyn SketchSearcher,
    setting: Setting,
    sought: Sought,
    recall: f64,
) -> Result<Option<(Arc<Probing>, f64)>> {
    let Setting { space, grid, worker, progress } = setting;
    let (count, (source, k)) = (
        space.count() as usize,
        match sought {
            Sought::Nearest(k) => (space, k),
            Sought::NearestTo(queries, k) => (queries, k),
            Sought::Close(_) => (space, MANY_DIMENSIONS_K),
        },
    );
    let (queries, are_own) = (source.count() as usize, !matches!(sought, Sought::NearestTo(..)));
    let cell_count = most_cells(count.min(queries)).min(count / (4 * k));
    // The pairs of an exact search, and those of the sample and the cells, for each of the points.
    let (exact, fixed) = (if are_own { count / 2 } else { queries }, SAMPLE + 3 * cell_count);
    if cell_count < LEAST_CELLS || 2 * fixed > exact {
        return Ok(None);
    }
    let sample = Vec::from_iter(spread_sample(queries, SAMPLE).map(|it| it as u32));
    let truth = true_neighbours(searcher, sought, &sample)?;
    let cells = Cells::new(space, grid, cell_count, worker, progress)?;
    let mut neighbours = truth.concat();
    neighbours.par_sort_unstable();
    neighbours.dedup();
    let (own, others) =
        (Sketch::of_members(source, &sample, grid)?, Sketch::of_members(space, &neighbours, grid)?);
    let (own_homes, homes) = (
        cells.homes_on_host(&own, worker, progress)?,
        cells.homes_on_host(&others, worker, progress)?,
    );

    // The least breadth at which each true pair is looked at.
    let breadths_of = |(point, neighbours_of_point): (usize, &Vec<u32>)| {
        Vec::from_iter(neighbours_of_point.iter().map(|id| {
            let other = neighbours.binary_search(id).expect("it is among them");
            let outward = cells.breadth_for(&own, point, own_homes[point], homes[other] as u32);
            let inward =
                || cells.breadth_for(&others, other, homes[other], own_homes[point] as u32);
            if are_own { outward.min(inward()) } else { outward }
        }))
    };
    let (breadth, measured) =
        least_breadth(&truth.par_iter().enumerate().map(breadths_of).collect::<Vec<_>>(), recall);
    let probed_by = |point: usize| {
        let is_probed = |&cell: &usize| {
            cells.breadth_for(&own, point, own_homes[point], cell as u32) <= breadth
        };
        (0..cell_count).filter(is_probed).map(|cell| cells.shares[cell]).sum::<u64>()
    };
    let probed: u64 =
        Vec::from_iter(spread_sample(SAMPLE, COSTED)).into_par_iter().map(probed_by).sum();
    let pairs_each = queries as u128 * u128::from(probed)
        / u128::from(COSTED as u64 * cells.shares.iter().sum::<u64>());
    Ok((PROBE_COST * pairs_each as usize + cell_count < exact)
        .then(|| (Probing { cells, breadth }.into(), measured)))
}

/// Those of each point of the sample. There is at least one in all.
fn true_neighbours(
    searcher: &dyn SketchSearcher,
    sought: Sought,
    sample: &[u32],
) -> Result<Vec<Vec<u32>>> {
    let positions = searcher.device().copy_of(View::of(sample))?;
    let nearest = |k: usize| searcher.search(Request::nearest(positions.view(), k));
    let within = |lists: &(Vec<f64>, Vec<u32>), key: f64| {
        let k = lists.0.len() / sample.len();
        let list = |(keys, others): (&[f64], &[u32])| {
            Vec::from_iter(
                keys.iter().zip(others).filter(|it| *it.0 <= key && *it.1 != NONE).map(|it| *it.1),
            )
        };
        Vec::from_iter(lists.0.chunks(k).zip(lists.1.chunks(k)).map(list))
    };
    let all = |lists: Lists| Ok(within(&lists.into_host()?, f64::INFINITY));
    let key = match sought {
        Sought::Nearest(k) => return all(nearest(k)?),
        Sought::NearestTo(queries, k) => {
            return all(searcher.nearest_to(&queries.subset(sample)?, k)?);
        }
        Sought::Close(key) => key,
    };
    let mut k = MANY_DIMENSIONS_K;
    loop {
        let lists = nearest(k)?.into_host()?;
        // Too few close pairs would prove nothing, so the next nearest ones, which are harder to find, join them.
        let least = *lists.0.clone().select_nth_unstable_by(sample.len(), f64::total_cmp).1;
        let close = within(&lists, key.max(least));
        if k >= MOST_CLOSE || close.iter().all(|list| list.len() < k) {
            return Ok(close);
        }
        k *= LIST_GROWTH;
    }
}

/// With the share of the pairs that it admits. Each point of the sample has a breadth for each of its pairs.
fn least_breadth(breadths: &[Vec<u64>], recall: f64) -> (u64, f64) {
    let mut all = breadths.concat();
    all.par_sort_unstable();
    let share_at =
        |breadth: u64| all.partition_point(|&it| it <= breadth) as f64 / all.len() as f64;
    // A point's pairs are found or missed together, so the error is that of a sample of points.
    let falls_short = |&breadth: &u64| {
        let share = share_at(breadth);
        let off = |own: &Vec<u64>| {
            own.iter().filter(|&&it| it <= breadth).count() as f64 - share * own.len() as f64
        };
        let squares: f64 = breadths.iter().map(off).map(|it| it * it).sum();
        share - STANDARD_ERRORS * squares.sqrt() / (all.len() as f64) < recall
    };
    let breadth = all[all.partition_point(falls_short).min(all.len() - 1)];
    (breadth, share_at(breadth))
}
