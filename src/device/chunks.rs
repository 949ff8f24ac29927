//! Passing edges through a device in chunks, each copied while the one before is worked on.

use super::{Buffer, Device, DeviceEdges, EdgeView, View, within_share};
use crate::Result;

/// Some of the blocks of `1 << shift` consecutive edges, by their numbers, ascending.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    pub numbers: &'a [u64],
    pub shift: u32,
}

/// Calls `visit` on each chunk of `edges`, or of those in `blocks`, in order and on `device`. Two
/// chunks are there at once, each of at most `most` edges or one block. The edges are on the host,
/// unless they are on `device` and there are no blocks.
pub fn for_each_chunk(
    device: &Device,
    edges: EdgeView,
    blocks: Option<Blocks>,
    most: usize,
    mut visit: impl FnMut(EdgeView) -> Result<()>,
) -> Result<()> {
    let shift = blocks.map_or(0, |blocks| blocks.shift);
    let total = blocks.map_or(edges.len(), |blocks| blocks.numbers.len());
    let each = (most >> shift).clamp(1, total.max(1));
    let mut ranges = (0..total).step_by(each).map(|first| first..total.min(first + each));
    if blocks.is_none() && edges.u.is_on_gpu() == device.is_gpu() {
        return ranges.try_for_each(|range| visit(edges.slice(range)));
    }
    let new_slot = || -> Result<Slot> {
        let numbers = device.allocate(if blocks.is_some() { each } else { 0 })?;
        Ok(Slot {
            edges: DeviceEdges::new(device, edges.vertices, edges.shape, each << shift)?,
            numbers,
            shift,
        })
    };
    let load = |stream: &Device, slot: &mut Slot, range| match blocks {
        None => slot.edges.load(stream, edges.slice(range)),
        Some(blocks) => slot.load_blocks(stream, edges, &blocks.numbers[range]),
    };
    if !device.is_gpu() || total <= each {
        let mut slot = new_slot()?;
        return ranges.try_for_each(|range| {
            load(device, &mut slot, range).and_then(|()| visit(slot.view()))
        });
    }

    let mut slots =
        [(new_slot()?, device.second_stream()?), (new_slot()?, device.second_stream()?)];
    device.synchronize()?;
    let outcome = std::thread::scope(|scope| {
        let (give_back, free) = crossbeam_channel::unbounded::<&mut (Slot, Device)>();
        let (hand_over, queued) = crossbeam_channel::unbounded();
        slots.iter_mut().for_each(|slot| _ = give_back.send(slot));
        let load = &load;
        scope.spawn(within_share(1, move || {
            for (range, slot) in ranges.zip(free) {
                if hand_over.send(load(&slot.1, &mut slot.0, range).map(|()| slot)).is_err() {
                    return;
                }
            }
        }));
        queued.into_iter().try_for_each(move |slot| {
            let slot = slot?;
            slot.1.synchronize()?;
            visit(slot.0.view())?;
            device.synchronize().map(|()| _ = give_back.send(slot))
        })
    });
    // After a failure, a copy may still be on its way to a slot.
    outcome.and(slots.iter().try_for_each(|(_, stream)| stream.synchronize()))
}

struct Slot {
    edges: DeviceEdges,
    /// Of the blocks that it holds.
    numbers: Buffer<u64>,
    shift: u32,
}

impl Slot {
    fn view(&self) -> EdgeView<'_> {
        match self.numbers.len() {
            0 => self.edges.view(),
            _ => EdgeView { ids: self.numbers.view(), id_shift: self.shift, ..self.edges.view() },
        }
    }

    fn load_blocks(&mut self, stream: &Device, edges: EdgeView, numbers: &[u64]) -> Result<()> {
        assert!(!edges.shape.has_ids && edges.first_id == 0);
        let block = 1 << self.shift;
        // Only the input's last block can be short.
        let missing = numbers
            .last()
            .map_or(0, |&last| ((last as usize + 1) * block).saturating_sub(edges.len()));
        self.edges.set_len(numbers.len() * block - missing);
        stream.copy(self.numbers.view_mut().slice(0..numbers.len()), View::of(numbers))?;
        let shift = self.shift;
        stream.for_columns(self.edges.view().column_bytes(), edges.column_bytes(), |to, from| {
            let Some(width) = (from.len() / edges.len()).checked_ilog2() else { return Ok(()) };
            let fill =
                |at, bytes: &mut _| gather(from.on_host(), numbers, shift + width, at, bytes);
            // SAFETY: the columns are the slot's own, which is borrowed mutably.
            unsafe { stream.fill_with(to, &fill) }
        })
    }
}

/// Fills `to` from the bytes of the numbered blocks, starting `at` that offset among them.
fn gather(from: &[u8], numbers: &[u64], shift: u32, mut at: usize, mut to: &mut [u8]) {
    while !to.is_empty() {
        let within = at & ((1 << shift) - 1);
        let (start, len) = (
            ((numbers[at >> shift] as usize) << shift) + within,
            to.len().min((1 << shift) - within),
        );
        to[..len].copy_from_slice(&from[start..start + len]);
        (at, to) = (at + len, &mut to[len..]);
    }
}
