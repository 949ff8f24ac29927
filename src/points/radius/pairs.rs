//! All pairs of points within a radius.

use super::pair_list::PairList;
use super::pairs_in_domains;
use super::within::at_radius;
use crate::device::{Buffer, Device};
use crate::engine::{Run, timed};
use crate::message::Advise;
use crate::model::Pairs;
use crate::points::kd_order::bits_for;
use crate::points::kernels::{self, SortPairsArgs};
use crate::points::{Indexed, SparseDistances};
use crate::{Error, Result, memory};

/// A count, and room for the pairs of a point that is close to all others.
const BYTES_PER_POINT: u64 = 24;

/// [`Pairs`] on a device.
pub struct DevicePairs {
    pub device: Device,
    points: u32,
    pub u: Buffer<u32>,
    pub v: Buffer<u32>,
    pub distances: Buffer<f64>,
}

pub fn check_radius(radius: f64) -> Result<()> {
    match (0.0..f64::INFINITY).contains(&radius) {
        true => Ok(()),
        false => {
            Err(Error::Usage("the radius is a finite distance, from 0".advise("change", "radius")))
        }
    }
}

/// The radius has been [checked](check_radius).
pub fn pairs(points: &mut Indexed, radius: f64, run: &mut Run) -> Result<DevicePairs> {
    let (space, most) = (points.space.clone(), most_pairs(points, run)?);
    let list = close_pairs(points, space.key_of_radius(radius), most, run)?;
    let list = list.ok_or_else(|| too_many(most, radius))?;
    timed(&mut run.statistics.seconds.extract, || {
        let mut pairs = DevicePairs::sorted(list, points.count())?;
        space.to_distances(&pairs.device, &mut pairs.distances)?;
        pairs.device.synchronize().map(|()| pairs)
    })
}

/// None if there are more than `most`.
fn close_pairs(
    points: &mut Indexed,
    key: f64,
    most: u64,
    run: &mut Run,
) -> Result<Option<PairList>> {
    if let Some((merged, rows)) = points.merged(1, run)? {
        let Some(found) = close_pairs(rows, key, most, run)? else { return Ok(None) };
        return timed(&mut run.statistics.seconds.solve, || merged.pairs(found, most));
    }
    match at_radius(points, key, BYTES_PER_POINT, run, &|it| it.pairs(most))? {
        Some(list) => Ok(list),
        None => pairs_in_domains::pairs(points, key, most, BYTES_PER_POINT, run),
    }
}

/// They are no more than the distances, which are held already.
pub fn pairs_of_sparse(distances: &SparseDistances, radius: f64) -> Pairs {
    let (points, mut close) = (distances.count(), Vec::new());
    for point in 0..points {
        let (first, row) = (close.len(), distances.row(point));
        close.extend(row.filter(|it| it.0 > point && it.1 <= radius).map(|it| (point, it.0, it.1)));
        close[first..].sort_unstable_by_key(|&(_, other, _)| other);
    }
    let (u, v, distance) = close.into_iter().collect();
    Pairs { points, u, v, distance }
}

fn too_many(most: u64, radius: f64) -> Error {
    let cause = format!("more pairs are within {radius} than the {most} that can be held");
    Error::Refused(cause.advise("lower", "radius"))
}

/// As many as the host of every worker holds. A sort numbers its entries in 32 bits.
fn most_pairs(points: &Indexed, run: &Run) -> Result<u64> {
    let (points, cap) = (points.count(), points.host_room);
    let all = u64::from(points) * u64::from(points - 1) / 2;
    // Asking the system takes longer than a small job does.
    if PairList::bytes(all.min(u32::MAX.into())) < 1 << 24 && cap == u64::MAX {
        return Ok(all);
    }
    let rooms = run.team.each(|member| member.share(memory::host_room().min(cap)))?;
    let room = rooms.into_iter().flatten().min().unwrap_or(0);
    Ok((room / PairList::BYTES_EACH).min(i32::MAX as u64))
}

impl DevicePairs {
    fn sorted(list: PairList, points: u32) -> Result<Self> {
        let PairList { device, mut pairs, keys } = list;
        let (count, id_bits) = (pairs.len(), bits_for(points as usize));
        let common = SortPairsArgs { id_bits: id_bits.into(), ..Default::default() };
        device.run(
            kernels::narrow_pairs,
            count,
            SortPairsArgs { pairs: pairs.view_mut(), ..common },
        )?;
        let distances = match count {
            0 => keys,
            _ => device.gather(keys.view(), device.sort(&mut pairs, 2 * id_bits)?.view())?,
        };
        let (mut u, mut v) = (device.allocate(count)?, device.allocate(count)?);
        let arguments =
            SortPairsArgs { pairs: pairs.view_mut(), u: u.view_mut(), v: v.view_mut(), ..common };
        device.run(kernels::split_pairs, count, arguments)?;
        Ok(Self { device, points, u, v, distances })
    }

    pub fn into_host(self) -> Result<Pairs> {
        let Self { device, points, u, v, distances } = self;
        Ok(Pairs {
            points,
            u: device.release(u)?,
            v: device.release(v)?,
            distance: device.release(distances)?,
        })
    }
}
