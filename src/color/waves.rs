//! Colour allocation by the waves of kernels/color/waves.h. Each worker goes on until all its open vertices
//! wait for ghosts, and then they exchange their boundary colours.

use bytemuck::{Pod, Zeroable};

use super::conflicts::{Conflicts, Share};
use super::lists::FRONTS;
use super::messages::exchange;
use super::queues::{Counts, Fronts, LARGE_ONES, Queues, SMALL_ONES, Stretch, TO_SEND};
use super::tuning;
use crate::Result;
use crate::device::{Buffer, Device, Pointer, step};
use crate::engine::Member;

const WAVE_BLOCK: u32 = 1024;
const ARCS_A_WORD: usize = 32;
const MEMBERS_A_WORD: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Net {
    taken: u64,
    next: u32,
    stop: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Painting {
    graph: Conflicts,
    queues: Queues,
    stretch: Stretch,
    ranks: Pointer<u32>,
    states: Pointer<u32>,
    taken: Pointer<u32>,
    nets: Pointer<Net>,
    bitmaps: Pointer<u64>,
    full_words: Pointer<u32>,
    count: u32,
    salt: u32,
    most_colors: u32,
    most_waves: u32,
    widest: u32,
    least_shift: u32,
}

/// A colour for every vertex of a share, ghosts included.
pub struct Colors {
    pub values: Buffer<u32>,
    /// In the whole graph.
    pub count: u32,
}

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
    match paint(share, member, Some((ranks, salt)), limits)? {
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
        (false, true) => {
            (share.own_count(), tuning::most_waves(share.lists.count() + share.lists.ends.len()))
        }
        (false, false) => (share.own_count(), u32::MAX),
    };
    paint(share, member, None, Limits { count, most_colors, most_waves })
}

struct Limits {
    count: usize,
    most_colors: u32,
    most_waves: u32,
}

fn paint(
    share: &Share,
    member: &Member,
    ranks: Option<(Buffer<u32>, u32)>,
    limits: Limits,
) -> Result<Outcome> {
    let (device, Limits { count, most_colors, most_waves }) = (&share.device, limits);
    let is_in_sequence = ranks.is_none() && !device.is_gpu() && share.ghosts.is_none();
    let (net_count, net_words) =
        share.nets().map_or((0, 0), |it| (it.count(), it.ends.len() / MEMBERS_A_WORD));
    let (states, nets) = (device.zeros(share.lists.count())?, device.zeros(net_count)?);
    let (words, taken_count) = match share.nets() {
        Some(_) => (net_words, 0),
        None => (share.lists.ends.len() / ARCS_A_WORD, share.own_count()),
    };
    let (bitmaps, full_words) = (device.zeros(words)?, device.zeros(net_words)?);
    // The ranks are needed only for counting, so the colours around each vertex take their place.
    let salt = ranks.as_ref().map(|(_, salt)| *salt);
    let taken = ranks.map_or_else(|| device.zeros(taken_count), |(ranks, _)| Ok(ranks))?;
    let fronts = Fronts::new(share, false)?;
    let arguments = Painting {
        graph: share.conflicts(),
        queues: fronts.queues(),
        ranks: salt.map_or(Pointer::NULL, |_| taken.pointer()),
        states: states.pointer(),
        taken: taken.pointer(),
        nets: nets.pointer(),
        bitmaps: bitmaps.pointer(),
        full_words: full_words.pointer(),
        count: count as u32,
        salt: salt.unwrap_or(0),
        most_colors,
        widest: if device.is_gpu() { u32::MAX } else { tuning::WIDEST_LONE_WAVE },
        least_shift: fronts.least_shift(),
        ..Zeroable::zeroed()
    };
    // SAFETY (all): the arrays are sized as the steps take them to be, and a vertex is queued once.
    if is_in_sequence {
        unsafe { device.run(step!(FRONTS, color_in_sequence), 1, arguments) }?;
    } else {
        unsafe {
            device.run(step!(FRONTS, open_vertices), count, arguments)?;
            let large = 0..fronts.counts()?.queued[LARGE_ONES];
            fronts.run_on_lists(step!(FRONTS, count_for_large), LARGE_ONES, large, |stretch| {
                Painting { stretch, ..arguments }
            })?;
            device.run_in_tasks(
                step!(FRONTS, order_members),
                net_count,
                tuning::CPU_TASK / 16,
                arguments,
            )?;
            fronts.clear()?;
            device.run(step!(FRONTS, start_waves), count, arguments)?;
        }
    }
    if salt.is_some() && share.nets().is_none() {
        device.clear(&taken)?;
    }
    loop {
        let counts = unsafe { run_until_stuck(&fronts, member, arguments, most_waves) }?;
        let own = (counts.peak, counts.waves >= most_waves);
        let (has_sent, all) = exchange(member, &fronts, &states, counts.queued[TO_SEND], own)?;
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

/// Also stops at either limit.
unsafe fn run_until_stuck(
    fronts: &Fronts,
    member: &Member,
    arguments: Painting,
    most_waves: u32,
) -> Result<Counts> {
    let (device, mut pause) = (&fronts.share.device, 0);
    loop {
        member.progress().check()?;
        let arguments =
            Painting { most_waves: most_waves.min(pause + tuning::WAVES_A_LAUNCH), ..arguments };
        match device {
            Device::Gpu(gpu) => {
                let kernel = gpu.kernel(FRONTS, "run_waves_together", WAVE_BLOCK)?;
                unsafe {
                    kernel.launch_cooperative(
                        gpu,
                        kernel.blocks_for(fronts.share.lists.ends.len()),
                        arguments,
                    )
                }?
            }
            Device::Cpu(_) => unsafe { device.run(step!(FRONTS, run_waves_alone), 1, arguments) }?,
        }
        let counts = fronts.counts()?;
        let wave =
            [SMALL_ONES, LARGE_ONES].map(|queue| (queue, counts.done[queue]..counts.queued[queue]));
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
            unsafe {
                fronts.run_on_lists(step!(FRONTS, choose_colors), queue, range, |stretch| {
                    Painting { stretch, ..arguments }
                })
            }?;
        }
        fronts.set_counts(Counts {
            done: wave.clone().map(|(_, range)| range.end),
            ..fronts.counts()?
        })?;
        for (queue, range) in wave {
            unsafe {
                fronts.run_on_lists(step!(FRONTS, spread_colors), queue, range, |stretch| {
                    Painting { stretch, ..arguments }
                })
            }?;
        }
    }
}
