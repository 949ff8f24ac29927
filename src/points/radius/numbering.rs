//! From sets of points to the labels of their groups.

use crate::Result;
use crate::device::{Buffer, Device, Flags, NONE, View, ViewMut};
use crate::points::kernels::{self, NumberGroupsArgs};

pub struct Groups {
    pub device: Device,
    /// Each point's group, or -1. They are numbered in the order of their lowest core points.
    pub labels: Buffer<i64>,
    /// The core points, unless all are.
    pub cores: Option<Flags>,
}

/// For each root of a set of core points: its lowest id, and its size up to `min_size` if that is above 1.
/// The core points' ids are flagged in `core_ids`, unless that is empty.
pub fn survey(
    device: &Device,
    ids: View<u32>,
    roots: View<u32>,
    nearest: View<u32>,
    min_size: u64,
    core_ids: ViewMut<u64>,
) -> Result<(Buffer<u32>, Buffer<u32>)> {
    let mut lowest_ids = device.filled(roots.len(), NONE)?;
    let mut sizes = device.zeros(if min_size > 1 { roots.len() } else { 0 })?;
    let arguments = NumberGroupsArgs {
        ids,
        roots,
        nearest,
        lowest_ids: lowest_ids.view_mut(),
        sizes: sizes.view_mut(),
        min_size,
        core_ids,
        ..Default::default()
    };
    device.run(kernels::survey_groups, roots.len(), arguments).map(|()| (lowest_ids, sizes))
}

/// Each position has its id, the root of its set, and its nearest core point unless all are core points.
pub fn number(
    device: &Device,
    ids: &Buffer<u32>,
    roots: Buffer<u32>,
    nearest: Option<Buffer<u32>>,
    min_size: u64,
) -> Result<Groups> {
    let (count, ids, roots) = (roots.len(), ids.view(), roots.view());
    let mut cores = nearest.as_ref().map(|_| Flags::zeros(device, count)).transpose()?;
    let nearest = nearest.as_ref().map_or(View::default(), Buffer::view);
    let core_ids = cores.as_mut().map_or(ViewMut::default(), Flags::view_mut);
    let (mut lowest_ids, mut sizes) = survey(device, ids, roots, nearest, min_size, core_ids)?;
    let (mut firsts, mut labels) = (Flags::zeros(device, count)?, device.allocate(count)?);
    let arguments = NumberGroupsArgs {
        ids,
        roots,
        nearest,
        lowest_ids: lowest_ids.view_mut(),
        sizes: sizes.view_mut(),
        min_size,
        labels: labels.view_mut(),
        ..Default::default()
    };
    device.run(
        kernels::keep_large_groups,
        count,
        NumberGroupsArgs { firsts: firsts.view_mut(), ..arguments },
    )?;
    let ranks = firsts.ranks(device)?;
    device.run(
        kernels::label_groups,
        count,
        NumberGroupsArgs { ranked_firsts: ranks.ranked(), ..arguments },
    )?;
    Ok(Groups { device: device.clone(), labels, cores })
}
