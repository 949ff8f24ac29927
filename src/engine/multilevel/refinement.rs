//! Carrying a partition to a finer level, and lowering its cut there.

use mst_cluster_partition::{MOST_SLACK_PERMILLE, SLACK_PERMILLE};

use super::kernels::{
    self, AdjacencyArgs, BandArgs, CopyPartsArgs, EDGES_A_SUM, Move, MoveArgs, QUEUES,
};
use super::level::Level;
use super::tuning::{BAND_WIDTH, FRUITFUL_SHARE, FRUITLESS_ROUNDS, REFINE_EDGES, REFINE_ROUNDS};
use crate::Result;
use crate::device::{Buffer, Device, DeviceEdges, Flags, View, scan};

use crate::engine::Quality;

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
    pub fn project(&mut self, mut clusters: Buffer<u32>) -> Result<()> {
        let arguments = CopyPartsArgs {
            from: self.parts.view(),
            to: clusters.view_mut(),
            vertices: View::default(),
        };
        self.device.run(kernels::project_parts, arguments.to.len(), arguments)?;
        self.parts = clusters;
        Ok(())
    }

    pub fn is_balanced(&self) -> Result<bool> {
        let imbalance = Quality::new(0, &self.device.read(self.part_loads.view())?).imbalance;
        Ok(1000.0 * imbalance <= MOST_SLACK_PERMILLE as f64)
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
        // Arcs are counted in 32 bits. A band that large has no small cut to improve.
        if band.len() > u32::MAX as usize / 2 {
            return Ok(());
        }
        let numbering = band.renumber(Some(near))?;
        let vertices = numbering.originals.view();
        let parts = device.gather(self.parts.view(), vertices)?;
        let loads = device.gather(level.loads.view(), vertices)?;
        let rounds = (REFINE_EDGES.max(2 * level.edges.len()) / band.len().max(1)) as u64;
        let movable = numbering.first_count as usize;
        let best = self.move_in_rounds(&band, movable, parts, &loads, rounds.min(REFINE_ROUNDS))?;
        let arguments = CopyPartsArgs { from: best.view(), to: self.parts.view_mut(), vertices };
        device.run(kernels::store_parts, vertices.len(), arguments)
    }

    /// The vertices near the cut, and all their edges.
    fn band(&self, level: &Level) -> Result<(DeviceEdges, Flags)> {
        let (device, edges) = (self.device, level.edges.view());
        let mut near = Flags::zeros(device, level.vertex_count())?;
        let cut =
            BandArgs { edges: edges.columns(), parts: self.parts.view(), ..Default::default() };
        device.run(
            kernels::mark_cut_ends,
            edges.len(),
            BandArgs { near: near.view_mut(), ..cut },
        )?;
        for width in 0.. {
            let touching = device.flag(
                kernels::flag_near_edges,
                edges.len(),
                BandArgs { near: near.view_mut(), ..cut },
            )?;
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
        mut parts: Buffer<u32>,
        loads: &Buffer<u64>,
        rounds: u64,
    ) -> Result<Buffer<u32>> {
        let (device, count) = (self.device, self.part_loads.len());
        let (mut best_parts, mut part_loads) =
            (device.copy_of(parts.view())?, device.copy_of(self.part_loads.view())?);
        let (arc_ends, arcs) = adjacency(band)?;
        let (mut moves, mut moved_in) = (device.allocate::<Move>(movable)?, device.zeros(movable)?);
        // The cut comes last.
        let mut sums = device.allocate::<u64>(count * QUEUES + 1)?;
        let sums = sums.view_mut();
        let arguments = MoveArgs {
            edges: band.view().columns(),
            parts: parts.view_mut(),
            loads: loads.view(),
            arc_ends: arc_ends.view(),
            arcs: arcs.view(),
            edge_count: band.len() as u64,
            moves: moves.view_mut(),
            moved_in: moved_in.view_mut(),
            part_loads: part_loads.view_mut(),
            queues: sums,
            cut: sums.slice(count * QUEUES..sums.len()),
            movable: movable as u64,
            round: 0,
            most_load: self.most_load,
        };
        let (mut best_cut, mut best_round) = (u64::MAX, 0);
        for round in 2.. {
            device.clear(sums)?;
            let arguments = MoveArgs { round, ..arguments };
            device.run(kernels::measure_cut, band.len().div_ceil(EDGES_A_SUM), arguments)?;
            let cut = device.read(arguments.cut)?[0];
            if cut < best_cut {
                if cut < best_cut - best_cut / FRUITFUL_SHARE {
                    best_round = round;
                }
                best_cut = cut;
                device.copy(best_parts.view_mut(), arguments.parts)?;
                device.copy(self.part_loads.view_mut(), arguments.part_loads)?;
            }
            if round == (best_round + FRUITLESS_ROUNDS).min(2 + rounds) {
                break;
            }
            device.run(kernels::propose_moves, movable, arguments)?;
            device.run(kernels::confirm_moves, movable, arguments)?;
            device.run(kernels::admit_queues, count, arguments)?;
            device.run(kernels::move_vertices, movable, arguments)?;
        }
        self.cut = Some(best_cut);
        Ok(best_parts)
    }
}

/// Where each vertex's arcs end, and all the arcs.
fn adjacency(edges: &DeviceEdges) -> Result<(Buffer<u32>, Buffer<u64>)> {
    let device = edges.device();
    let mut ends = device.zeros(edges.view().vertices as usize)?;
    let counting = AdjacencyArgs {
        edges: edges.view().columns(),
        ends: ends.view_mut(),
        ..Default::default()
    };
    device.run(kernels::count_degrees, edges.len(), counting)?;
    let mut arcs = device.allocate(scan(device, counting.ends)?)?;
    device.run(
        kernels::list_arcs,
        edges.len(),
        AdjacencyArgs { arcs: arcs.view_mut(), ..counting },
    )?;
    Ok((ends, arcs))
}
