//! The exact search, in which every query meets every row.
//!
//! The rows come in a scattered order, so those that a query has met are a fair sample of all. From its
//! list so far it guesses where the whole list will end, and takes no pair beyond that. The few queries
//! whose lists prove them wrong sweep again.

use super::pairing::Pairing;
use super::shortlist::{Shortlist, stages};
use crate::Result;
use crate::device::View;
use crate::points::kernels::{self, SeekArgs};

/// Whether it is less work for all `points` to meet each other once than for these queries to meet all.
pub fn is_mutual(queries: usize, points: usize) -> bool {
    2 * queries > points
}

/// `order` is the rows' scattered order. Rows that are not of the visitors' block have no queries.
pub fn sweep(pairing: Pairing, order: View<u32>, shortlist: &mut Shortlist) -> Result<()> {
    let (seekers, count) = (pairing.visitors, order.len());
    let (device, arguments, k) = (seekers.device, seekers.arguments, seekers.arguments.k as usize);
    let one_way = Pairing { rows: pairing.rows.without_queries(), ..pairing };
    let is_mutual = pairing.is_own && is_mutual(seekers.queries(), count);
    let places =
        if is_mutual { device.inverse(&device.copy_of(order)?)? } else { device.allocate(0)? };
    for rows in stages(pairing.first_stage(), count) {
        let (first_guessing, place) =
            (rows.end.into(), guessed_place(k, rows.end as f64 / count as f64));
        match is_mutual {
            true => pairing.meet_all(shortlist, [order, order], rows, true)?,
            false => one_way.meet_all(shortlist, [arguments.points, order], rows, false)?,
        }
        if place + 1 < k {
            let guessing = SeekArgs {
                chosen: places.view(),
                place: place as u64,
                first_guessing,
                ..arguments
            };
            device.run(kernels::guess_limits, seekers.queries(), guessing)?;
        }
    }
    let wrong = device.select(kernels::flag_wrong_guesses, seekers.queries(), arguments)?;
    device.run(
        kernels::reset_limits,
        wrong.len(),
        SeekArgs { chosen: wrong.view(), ..arguments },
    )?;
    let points = device.gather(arguments.points, wrong.view())?;
    one_way.meet_all(shortlist, [points.view(), order], 0..count as u32, false)
}

/// A sample of this `share` of the rows holds more of the `k` nearest than this for about one query in 1,000.
fn guessed_place(k: usize, share: f64) -> usize {
    let mean = k as f64 * share;
    (mean + 3.3 * mean.sqrt() + 1.2) as usize
}
