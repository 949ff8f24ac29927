//! Carrying a partition to a finer level, and lowering its cut there.

use bytemuck::{Pod, Zeroable};

use super::level::Level;
use super::quotient::MULTILEVEL;
use super::tuning::{BAND_WIDTH, FRUITLESS_ROUNDS, REFINE_ROUNDS, SLACK_PERMILLE};
use crate::Result;
use crate::device::{Buffer, Device, DeviceEdges, EdgeColumns, Flags, Pointer, View, step};

use crate::engine::Quality;

const QUEUES: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Banding {
    edges: EdgeColumns,
    parts: Pointer<u32>,
    loads: Pointer<u64>,
    vertices: Pointer<u32>,
    item_parts: Pointer<u32>,
    item_loads: Pointer<u64>,
    near: Pointer<u64>,
    flags: Pointer<u64>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Mover {
    wish: u64,
    toward: u64,
    inner: u64,
    confirmed_gain: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Moving {
    edges: EdgeColumns,
    parts: Pointer<u32>,
    loads: Pointer<u64>,
    movers: Pointer<Mover>,
    moved_in: Pointer<u32>,
    part_loads: Pointer<u64>,
    queues: Pointer<u64>,
    cut: Pointer<u64>,
    movable: u64,
    round: u64,
    most_load: u64,
}

/// A partition of one level.
pub struct Assignment<'a> {
    device: &'a Device,
    pub parts: Buffer<u32>,
    part_loads: Buffer<u64>,
    most_load: u64,
    /// Known once a level has been refined.
    cut: Option<u64>,
}

impl<'a> Assignment<'a> {
    /// Each vertex has a part below `count`, and a load.
    pub fn new(device: &'a Device, parts: Vec<u32>, loads: &[u64], count: u32) -> Result<Self> {
        let mut part_loads = vec![0; count as usize];
        parts.iter().zip(loads).for_each(|(&part, load)| part_loads[part as usize] += load);
        let share = part_loads.iter().sum::<u64>().div_ceil(count.into());
        let most_load = share + share * SLACK_PERMILLE / 1000;
        Ok(Self {
            device,
            parts: device.adopt(parts)?,
            part_loads: device.copy_of(View::of(&part_loads))?,
            most_load,
            cut: None,
        })
    }

    /// Becomes the same partition of the finer level whose vertices went into these `clusters`.
    pub fn project(&mut self, clusters: Buffer<u32>) -> Result<()> {
        let arguments = Banding {
            parts: self.parts.pointer(),
            vertices: clusters.pointer(),
            item_parts: clusters.pointer(),
            ..Zeroable::zeroed()
        };
        // SAFETY: each cluster has a part, which takes its place.
        unsafe { self.device.run(step!(MULTILEVEL, fetch_parts), clusters.len(), arguments) }?;
        self.parts = clusters;
        Ok(())
    }

    pub fn quality(&self) -> Result<Option<Quality>> {
        self.cut
            .map(|cut| Ok(Quality::new(cut, &self.device.read(self.part_loads.view())?)))
            .transpose()
    }

    /// Never raises the cut, and never fills a part beyond its limit.
    pub fn refine(&mut self, level: &Level) -> Result<()> {
        assert_eq!(self.parts.len(), level.vertex_count());
        let (device, (mut band, near)) = (self.device, self.band(level)?);
        let numbering = band.renumber(Some(near))?;
        let vertices = numbering.originals.len();
        let (parts, loads) = (device.allocate(vertices)?, device.allocate(vertices)?);
        let arguments = Banding {
            parts: self.parts.pointer(),
            loads: level.loads.pointer(),
            vertices: numbering.originals.pointer(),
            item_parts: parts.pointer(),
            item_loads: loads.pointer(),
            ..Zeroable::zeroed()
        };
        // SAFETY: each of the band's vertices is one of the level's, and has a part and a load.
        unsafe {
            device.run(step!(MULTILEVEL, fetch_parts), vertices, arguments)?;
            let best =
                self.move_in_rounds(&band, numbering.first_count as usize, &parts, &loads)?;
            device.run(
                step!(MULTILEVEL, store_parts),
                vertices,
                Banding { item_parts: best.pointer(), ..arguments },
            )
        }
    }

    /// The vertices near the cut, and all their edges.
    fn band(&self, level: &Level) -> Result<(DeviceEdges, Flags)> {
        let (device, edges) = (self.device, level.edges.view());
        let (mut near, touching) =
            (Flags::zeros(device, level.vertex_count())?, Flags::unset(device, edges.len())?);
        let arguments = Banding {
            edges: edges.columns(device),
            parts: self.parts.pointer(),
            flags: near.pointer(),
            ..Zeroable::zeroed()
        };
        // SAFETY: there is a part and a flag for each vertex.
        unsafe { device.run(step!(MULTILEVEL, mark_cut_ends), edges.len(), arguments) }?;
        for width in 0.. {
            let arguments =
                Banding { near: near.pointer(), flags: touching.pointer(), ..arguments };
            // SAFETY: there is also a flag for each edge.
            unsafe { device.run(step!(MULTILEVEL, flag_near_edges), edges.len(), arguments) }?;
            let band = edges.selected(device, &touching, false)?;
            if width == BAND_WIDTH {
                return Ok((band, near));
            }
            near = band.view().touched(device)?;
        }
        unreachable!("the band reaches its width")
    }

    /// Returns the band's parts in the best round. Its first `movable` vertices may move.
    fn move_in_rounds(
        &mut self,
        band: &DeviceEdges,
        movable: usize,
        parts: &Buffer<u32>,
        loads: &Buffer<u64>,
    ) -> Result<Buffer<u32>> {
        let (device, count) = (self.device, self.part_loads.len());
        let (best_parts, part_loads) =
            (device.copy_of(parts.view())?, device.copy_of(self.part_loads.view())?);
        let (movers, moved_in) = (device.allocate::<Mover>(parts.len())?, device.zeros(movable)?);
        // The cut comes last.
        let sums = device.allocate::<u64>(count * QUEUES + 1)?;
        let arguments = Moving {
            edges: band.view().columns(device),
            parts: parts.pointer(),
            loads: loads.pointer(),
            movers: movers.pointer(),
            moved_in: moved_in.pointer(),
            part_loads: part_loads.pointer(),
            queues: sums.pointer(),
            cut: sums.pointer_at(count * QUEUES),
            movable: movable as u64,
            round: 0,
            most_load: self.most_load,
        };
        let (mut best_cut, mut best_round) = (u64::MAX, 0);
        for round in 2..2 + REFINE_ROUNDS {
            device.clear(&movers).and(device.clear(&sums))?;
            let arguments = Moving { round, ..arguments };
            // SAFETY: the arrays are our own, with a place for each of the band's vertices or each part.
            unsafe {
                device.run(step!(MULTILEVEL, draw_wishes), band.len(), arguments)?;
                let cut = device.read(sums.view().slice(count * QUEUES..sums.len()))?[0];
                if cut < best_cut {
                    (best_cut, best_round) = (cut, round);
                    device.copy(best_parts.view(), parts.view())?;
                    device.copy(self.part_loads.view(), part_loads.view())?;
                }
                if round == best_round + FRUITLESS_ROUNDS {
                    break;
                }
                device.run(step!(MULTILEVEL, weigh_wishes), band.len(), arguments)?;
                device.run(step!(MULTILEVEL, confirm_wishes), band.len(), arguments)?;
                device.run(step!(MULTILEVEL, queue_movers), movable, arguments)?;
                device.run(step!(MULTILEVEL, admit_queues), count, arguments)?;
                device.run(step!(MULTILEVEL, move_vertices), movable, arguments)?;
            }
        }
        self.cut = Some(best_cut);
        Ok(best_parts)
    }
}
