//! Colour allocation by the waves of kernels/color/waves.h. Each worker goes on until all its open vertices
//! wait for ghosts, and then they exchange their boundary colours.

use super::classes::Colors;
use super::conflicts::Share;
use super::kernels::{
    self, ARCS_A_WORD, Counts, LARGE_VERTICES, MEMBERS_A_WORD, SMALL_VERTICES, TO_SEND, WaveArgs,
};
use super::messages::exchange;
use super::queues::{QueueBuffers, Worklists};
use super::{order, tuning};
use crate::Result;
use crate::device::{Buffer, Device, View, ViewMut};
use crate::engine::Member;

pub enum Outcome {
    Colored(Colors),
    TooManyColors,
    /// The waves are so many that the host would be faster.
    TooNarrow,
}

/// First-fit by falling rank. `salt` varies how ties are broken.
pub fn by_rank(share: &Share, member: &Member, ranks: Buffer<u32>, salt: u32) -> Result<Colors> {
    assert_eq!(ranks.len(), share.lists.count());
    let limits = Limits { count: share.own_count(), most_colors: u32::MAX, most_waves: u32::MAX };
    match color_in_waves(share, member, Some((ranks, salt)), limits)? {
        Outcome::Colored(colors) => Ok(colors),
        _ => unreachable!("there is no limit"),
    }
}

/// First-fit by rising number. A probe colours only the first vertices of a plain share, and gives up soon.
pub fn in_natural_order(
    share: &Share,
    member: &Member,
    most_colors: u32,
    is_probe: bool,
) -> Result<Outcome> {
    assert!(!is_probe || share.is_plain());
    let (count, most_waves) = match (is_probe, share.device.is_gpu()) {
        (true, _) => (share.own_count() / tuning::PROBED_ONE_IN, tuning::PROBING_WAVES),
        (false, true) => (share.own_count(), tuning::most_waves(share.size())),
        (false, false) => (share.own_count(), u32::MAX),
    };
    color_in_waves(share, member, None, Limits { count, most_colors, most_waves })
}

struct Limits {
    count: usize,
    most_colors: u32,
    most_waves: u32,
}

fn color_in_waves(
    share: &Share,
    member: &Member,
    ranks: Option<(Buffer<u32>, u32)>,
    limits: Limits,
) -> Result<Outcome> {
    let (device, Limits { count, most_colors, most_waves }) = (&share.device, limits);
    // There are as many waves as the largest net has members, at least.
    let is_narrow = |size: u32| size as usize * tuning::NARROW_WAVE >= count;
    let is_in_sequence = !device.is_gpu()
        && share.ghosts.is_none()
        && (ranks.is_none() || share.largest_net.is_some_and(is_narrow));
    let order = match &ranks {
        Some((ranks, salt)) if is_in_sequence => order::by_priority(ranks.view().on_host(), *salt),
        _ => Vec::new(),
    };
    let (net_count, net_words) =
        share.nets().map_or((0, 0), |it| (it.count(), it.ends.len() / MEMBERS_A_WORD));
    let (mut states, mut nets) = (device.zeros(share.lists.count())?, device.allocate(net_count)?);
    let (words, taken_count) = match share.nets() {
        Some(_) => (net_words, 0),
        None => (share.lists.ends.len() / ARCS_A_WORD, share.own_count()),
    };
    let (mut bitmaps, mut highs) = (device.zeros(words)?, device.allocate(net_count)?);
    let mut high_colors = device.allocate(share.nets().map_or(0, |it| it.ends.len()))?;
    // The ranks are needed only for counting, so the colours around each vertex take their place.
    let salt = ranks.as_ref().map(|(_, salt)| *salt);
    let mut taken = ranks.map_or_else(|| device.zeros(taken_count), |(ranks, _)| Ok(ranks))?;
    let mut queues = QueueBuffers::new(share, false)?;
    let (worklists, taken) = (queues.worklists(), taken.view_mut());
    // SAFETY: only the worker's own thread uses its share, and it holds no slice of the members while a
    // step sorts them. Their order within a net matters to no other step.
    let members = unsafe { share.nets().map_or(View::default(), |it| it.ends.view()).assume_mut() };
    let arguments = WaveArgs {
        graph: share.conflicts(),
        queues: worklists.queues,
        members,
        ranks: salt.map_or(ViewMut::default(), |_| taken),
        states: states.view_mut(),
        taken,
        nets: nets.view_mut(),
        bitmaps: bitmaps.view_mut(),
        high_colors: high_colors.view_mut(),
        highs: highs.view_mut(),
        order: View::of(&order),
        count: count as u32,
        salt: salt.unwrap_or(0),
        most_colors,
        widest: if device.is_gpu() { u32::MAX } else { tuning::WIDEST_LONE_WAVE },
        least_shift: worklists.least_shift(),
        ..Default::default()
    };
    if is_in_sequence {
        device.run(kernels::open_nets, net_count, arguments)?;
        device.run(kernels::color_in_sequence, 1, arguments)?;
    } else {
        device.run(kernels::open_vertices, count, arguments)?;
        let large = 0..worklists.counts()?.queued[LARGE_VERTICES];
        worklists.run_on_lists(kernels::count_for_large, LARGE_VERTICES, large, |frontier| {
            WaveArgs { frontier, ..arguments }
        })?;
        device.run_in_tasks(kernels::order_members, net_count, tuning::CPU_TASK / 16, arguments)?;
        worklists.clear()?;
        device.run(kernels::start_waves, count, arguments)?;
    }
    if salt.is_some() && share.nets().is_none() {
        device.clear(taken)?;
    }
    loop {
        let counts = run_until_stuck(&worklists, member, arguments, most_waves)?;
        let own = (counts.peak, counts.waves >= most_waves);
        let (has_sent, all) =
            exchange(member, &worklists, arguments.states, counts.queued[TO_SEND], own)?;
        let count = all.iter().map(|(count, _)| *count).max().unwrap_or(0);
        if count > most_colors {
            return Ok(Outcome::TooManyColors);
        } else if all.iter().any(|(_, is_too_narrow)| *is_too_narrow) {
            return Ok(Outcome::TooNarrow);
        } else if !has_sent {
            return Ok(Outcome::Colored(Colors { values: states, count }));
        }
    }
}

/// Runs waves until every open vertex waits for a ghost, or the colours or the waves reach their limit.
fn run_until_stuck<'a>(
    worklists: &Worklists<'a>,
    member: &Member,
    arguments: WaveArgs<'a>,
    most_waves: u32,
) -> Result<Counts> {
    let (device, mut pause) = (&worklists.share.device, 0);
    loop {
        member.progress().check()?;
        let arguments =
            WaveArgs { most_waves: most_waves.min(pause + tuning::WAVES_A_LAUNCH), ..arguments };
        match device {
            Device::Gpu(gpu) => {
                let kernel = gpu.kernel(kernels::run_waves_together)?;
                kernel.launch_cooperative(
                    kernel.blocks_for(worklists.share.lists.ends.len()),
                    arguments,
                )?
            }
            Device::Cpu(_) => device.run(kernels::run_waves_alone, 1, arguments)?,
        }
        let counts = worklists.counts()?;
        let wave = [SMALL_VERTICES, LARGE_VERTICES]
            .map(|queue| (queue, counts.done[queue]..counts.queued[queue]));
        if wave.iter().all(|(_, range)| range.is_empty())
            || counts.peak > arguments.most_colors
            || counts.waves >= most_waves
        {
            return Ok(counts);
        }
        pause = counts.waves;
        if counts.waves >= arguments.most_waves {
            continue;
        }
        // The wave is wide enough for all the CPU's threads.
        for (queue, range) in wave.clone() {
            worklists.run_on_lists(kernels::choose_colors, queue, range, |frontier| WaveArgs {
                frontier,
                ..arguments
            })?;
        }
        worklists.set_counts(Counts {
            done: wave.clone().map(|(_, range)| range.end),
            ..worklists.counts()?
        })?;
        for (queue, range) in wave {
            worklists.run_on_lists(kernels::spread_colors, queue, range, |frontier| WaveArgs {
                frontier,
                ..arguments
            })?;
        }
    }
}
