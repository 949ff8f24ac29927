//! From sets of points to the labels of their groups.

use crate::Result;
use crate::device::{Buffer, Device, Flags, View, ViewMut};
use crate::points::kernels::{self, NumberGroupsArgs};

pub struct Groups {
    pub device: Device,
    /// Each point's group, or -1. They are numbered in the order of their lowest core points.
    pub labels: Buffer<i64>,
    /// The core points, unless all are.
    pub cores: Option<Flags>,
}

/// Each position has its id, the root of its set, and its nearest core point unless all are core points.
pub fn number(
    device: &Device,
    ids: &Buffer<u32>,
    roots: Buffer<u32>,
    nearest: Option<Buffer<u32>>,
    min_size: u64,
) -> Result<Groups> {
    let count = roots.len();
    let (mut lowest_ids, mut labels) = (device.allocate(count)?, device.allocate(count)?);
    let mut sizes = device.zeros(if min_size > 1 { count } else { 0 })?;
    let mut firsts = Flags::zeros(device, count)?;
    let mut cores = nearest.as_ref().map(|_| Flags::zeros(device, count)).transpose()?;
    device.fill_bytes(lowest_ids.view_mut(), 0xff)?;
    let arguments = NumberGroupsArgs {
        ids: ids.view(),
        roots: roots.view(),
        nearest: nearest.as_ref().map_or(View::default(), Buffer::view),
        lowest_ids: lowest_ids.view_mut(),
        sizes: sizes.view_mut(),
        min_size,
        labels: labels.view_mut(),
        core_ids: cores.as_mut().map_or(ViewMut::default(), Flags::view_mut),
        ..Default::default()
    };
    device.run(kernels::survey_groups, count, arguments)?;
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
