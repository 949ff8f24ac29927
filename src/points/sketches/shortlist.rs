//! Running kernels/points/shortlist.h on either back end, as many hits at a time as there is room for.

use std::ops::Range;

use super::tuning;
use crate::Result;
use crate::device::{Buffer, Device, NONE, View, has_byte_products};
use crate::points::kernels::{
    self, Hit, MOST_VISITORS, Meeting, NEXT_MEETING, OPEN_MEETING, OfferArgs, RING_STAGES,
    ROW_TILE, SKETCH_CHUNK, ShortlistArgs, Side, WANTED_PLACES,
};
use crate::progress::Progress;

/// What one tile of a meeting may add.
const TILE_PAIRS: usize = MOST_VISITORS * ROW_TILE;
/// With its two offers, and its share of the meetings.
const BYTES_PER_HIT: usize = 12 + 16 + 1;

/// Each of some visitors meets each of some rows. Both count in the orders of their sides.
#[derive(Clone)]
pub struct Visit {
    pub visitors: Range<u32>,
    pub rows: Range<u32>,
    /// Whether both count in one order, and a visitor meets only the rows up to itself.
    pub is_triangle: bool,
}

impl Visit {
    fn pairs(&self) -> u64 {
        self.visitors.len() as u64 * self.rows.len() as u64
    }

    /// All visitors pass one band of rows before the next, so that the band stays in the cache.
    fn meetings(self, band: usize) -> impl Iterator<Item = Meeting> {
        let Self { visitors, rows, is_triangle } = self;
        rows.clone().step_by(band).flat_map(move |first_row| {
            let end_row = rows.end.min(first_row + band as u32);
            let firsts = if is_triangle { first_row } else { visitors.start }..visitors.end;
            firsts.step_by(MOST_VISITORS).map(move |first_visitor| {
                let visitors = (visitors.end - first_visitor).min(MOST_VISITORS as u32);
                let last_met = if is_triangle { first_visitor + visitors } else { u32::MAX };
                Meeting { first_visitor, visitors, first_row, end_row: end_row.min(last_met) }
            })
        })
    }
}

/// The ranges of `len` rows that are met one after another, so that each lowers the limits for the next.
pub fn stages(first: usize, len: usize) -> impl Iterator<Item = Range<u32>> {
    let grown = |last: &Range<usize>| {
        Some(last.end..(last.end * tuning::STAGE_GROWTH).next_multiple_of(ROW_TILE))
    };
    let all = std::iter::successors(Some(0..first), grown).take_while(move |it| it.start < len);
    all.map(move |it| it.start as u32..it.end.min(len) as u32)
}

/// Hits, and the room for grouping them.
pub struct Found<'a> {
    pub device: &'a Device,
    pub hits: View<'a, Hit>,
    others: &'a mut Buffer<u32>,
    gaps: &'a mut Buffer<i32>,
}

/// As [`OfferArgs`] leaves them.
pub struct Offers<'a> {
    pub ends: Buffer<u32>,
    pub others: View<'a, u32>,
    pub gaps: View<'a, i32>,
}

impl Found<'_> {
    /// For takers among so many `points`. `rule` says who is offered what.
    pub fn offers(&mut self, points: usize, rule: OfferArgs) -> Result<Offers<'_>> {
        let (device, count, mut ends) = (self.device, self.hits.len(), self.device.zeros(points)?);
        let arguments = OfferArgs {
            hits: self.hits,
            ends: ends.view_mut(),
            others: self.others.view_mut(),
            gaps: self.gaps.view_mut(),
            ..rule
        };
        device.run(kernels::count_offers, count, arguments)?;
        crate::device::scan(device, arguments.ends)?;
        device.run(kernels::place_offers, count, arguments)?;
        Ok(Offers { ends, others: self.others.view(), gaps: self.gaps.view() })
    }
}

pub struct Shortlist<'a> {
    device: &'a Device,
    pub progress: &'a dyn Progress,
    /// The bytes of a sketch.
    width: usize,
    hits: Buffer<Hit>,
    others: Buffer<u32>,
    gaps: Buffer<i32>,
}

impl<'a> Shortlist<'a> {
    /// The room that [`Self::new`] has to find.
    pub const LEAST_BYTES: u64 = (2 * TILE_PAIRS * BYTES_PER_HIT) as u64;

    /// With room for the hits that are `expected` at once, if they fit in half of what is free.
    pub fn new(
        device: &'a Device,
        width: usize,
        expected: usize,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let room = device.budget().available() as usize / 2 / BYTES_PER_HIT;
        let most = if device.is_gpu() { tuning::MOST_GPU_HITS } else { tuning::MOST_CPU_HITS };
        let capacity = expected.min(most).min(room).max(TILE_PAIRS);
        let (hits, others, gaps) = (
            device.allocate(capacity)?,
            device.allocate(2 * capacity)?,
            device.allocate(2 * capacity)?,
        );
        Ok(Self { device, progress, width, hits, others, gaps })
    }

    /// Gives `take` every hit of these visits at least once. It may lower the limits.
    pub fn run(
        &mut self,
        sides: [Side; 2],
        visits: &[Visit],
        take: &mut dyn FnMut(Found) -> Result<()>,
    ) -> Result<()> {
        let (device, pairs) = (self.device, visits.iter().map(Visit::pairs).sum::<u64>());
        let tiles = pairs as usize / TILE_PAIRS / tuning::LEAST_MEETINGS;
        let band =
            ROW_TILE * tiles.clamp(1, tuning::MOST_BAND_BYTES.div_ceil(ROW_TILE * self.width));
        let most =
            if device.is_gpu() { tuning::GPU_LAUNCH_PAIRS } else { tuning::CPU_LAUNCH_PAIRS };
        let mut meetings = visits.iter().cloned().flat_map(|it| it.meetings(band)).peekable();
        while meetings.peek().is_some() {
            let (mut batch, mut pairs) = (Vec::new(), 0);
            for meeting in meetings.by_ref().take(self.hits.len() / size_of::<Meeting>()) {
                pairs +=
                    u64::from(meeting.visitors) * u64::from(meeting.end_row - meeting.first_row);
                batch.push(meeting);
                if pairs >= most {
                    break;
                }
            }
            self.hold(sides, device.adopt(batch)?, take)?;
            self.progress.advance(pairs);
        }
        Ok(())
    }

    fn hold(
        &mut self,
        [visitors, rows]: [Side; 2],
        mut meetings: Buffer<Meeting>,
        take: &mut dyn FnMut(Found) -> Result<()>,
    ) -> Result<()> {
        let (device, capacity, count) = (self.device, self.hits.len(), meetings.len());
        let (mut first, mut was_full) = (0, false);
        while first < count {
            self.progress.check()?;
            let mut tallies = device.adopt(vec![0, 0, NONE])?;
            let arguments = ShortlistArgs {
                visitors,
                rows,
                meetings: meetings.view_mut().slice(first..count),
                hits: self.hits.view_mut(),
                tallies: tallies.view_mut(),
                meeting_count: (count - first) as u32,
                capacity: capacity as u32,
                width: self.width as u32,
                are_resident: 0,
                has_byte_products: has_byte_products().into(),
            };
            // Unless there is room for a tile of each block, they could all fail, and do so for ever.
            launch(device, arguments, if was_full { capacity / TILE_PAIRS } else { usize::MAX })?;
            let tallies = device.release(tallies)?;
            let untouched = if device.is_gpu() { tallies[NEXT_MEETING] } else { NONE };
            first += untouched.min(tallies[OPEN_MEETING]) as usize;
            let wanted = tallies[WANTED_PLACES] as usize;
            was_full = wanted > capacity;
            if wanted > 0 {
                let hits = self.hits.view().slice(0..wanted.min(capacity));
                take(Found { device, hits, others: &mut self.others, gaps: &mut self.gaps })?;
            }
        }
        Ok(())
    }
}

fn launch(device: &Device, arguments: ShortlistArgs, most_blocks: usize) -> Result<()> {
    let Device::Gpu(gpu) = device else {
        return device.run_in_tasks(
            kernels::shortlist_on_cpu,
            arguments.meetings.len(),
            1,
            arguments,
        );
    };
    let chunk = if gpu.runs_hopper_kernels() { kernels::HOPPER_CHUNK } else { SKETCH_CHUNK as u32 };
    let ring_of = |chunks: u32| {
        chunk as usize * (RING_STAGES as usize * ROW_TILE + chunks as usize * MOST_VISITORS)
    };
    let with_ring =
        |chunks| gpu.kernel_with_shared(kernels::shortlist_on_tensor_cores, ring_of(chunks));
    let (streaming, resident) =
        (with_ring(RING_STAGES)?, with_ring(arguments.width.div_ceil(chunk))?);
    let are_resident = resident.resident_blocks() >= streaming.resident_blocks();
    let kernel = if are_resident { resident } else { streaming };
    let blocks = kernel.resident_blocks().min(arguments.meetings.len()).min(most_blocks).max(1);
    kernel.launch(blocks, ShortlistArgs { are_resident: are_resident.into(), ..arguments })
}
