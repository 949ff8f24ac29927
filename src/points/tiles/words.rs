//! Tiles for the norms that no product of floats gives, by kernels/points/words.h.

use super::stage::{Batch, Frame, TilePoints};
use crate::Result;
use crate::device::{Buffer, Device, Reservation, View, ViewMut, vector_bytes};
use crate::points::Space;
use crate::points::kernels::{self, PackWordsArgs, STRIP, ScanWordsArgs, TENSOR_WORDS, TILE};
use crate::points::searcher::Filter;

/// So many of a point's words lie together.
fn run_of(space: &Space, is_gpu: bool) -> usize {
    if is_gpu && space.array.encoding.layers() == 1 { TENSOR_WORDS } else { 1 }
}

/// The words of a point, with its last.
pub fn words_of(space: &Space, is_gpu: bool) -> usize {
    match space.array.encoding.layers() {
        0 => space.dimensions() + 1,
        layers => {
            space.dimensions().div_ceil(32).next_multiple_of(run_of(space, is_gpu)) * layers + 1
        }
    }
}

/// Fills `to` with the points' words, with `across` points side by side.
pub fn pack(
    tiled: TilePoints,
    (centre, scale): (View<f64>, f64),
    across: usize,
    to: ViewMut<u32>,
) -> Result<()> {
    let (device, space) = (&tiled.points.device, &tiled.points.space);
    let (slots, words) =
        (tiled.ids.len().next_multiple_of(across), words_of(space, device.is_gpu()));
    assert_eq!(to.len(), slots * words);
    let arguments = PackWordsArgs {
        rows: tiled.points.rows(),
        ids: tiled.ids,
        centre,
        scale,
        to,
        words: words as u64,
        across: across as u64,
        run: run_of(space, device.is_gpu()) as u64,
    };
    device.run_in_tasks(kernels::pack_words, slots, TILE, arguments)
}

/// Points on the CPU.
pub struct PackedWords {
    words: Buffer<u32>,
    scale: f64,
    vector_bytes: u64,
    _charge: Reservation,
}

impl PackedWords {
    /// Bits are read from their rows, so they take no room.
    pub fn of_references(tiled: TilePoints, frame: &Frame) -> Result<Self> {
        let has_bits = tiled.points.space.array.encoding.layers() > 0;
        Self::new(
            if has_bits { TilePoints { ids: View::default(), ..tiled } } else { tiled },
            frame,
            1,
        )
    }

    pub fn of_queries(tiled: TilePoints, frame: &Frame) -> Result<Self> {
        Self::new(tiled, frame, STRIP)
    }

    fn new(tiled: TilePoints, frame: &Frame, across: usize) -> Result<Self> {
        let (count, each) = (tiled.ids.len(), words_of(&tiled.points.space, false));
        let _charge = tiled.points.device.budget().reserve_items::<u32>(count * each)?;
        let mut words = Device::host().allocate(count.next_multiple_of(across) * each)?;
        pack(tiled, (View::of(&frame.centre), frame.scale), across, words.view_mut())?;
        Ok(Self { words, scale: frame.scale, vector_bytes: vector_bytes(), _charge })
    }

    /// These are the batch's queries. Those from `first` on, whose lists these are, meet some tiles.
    pub fn scan(
        &self,
        references: &Self,
        batch: Batch,
        first: usize,
        (keys, others): (&mut [f64], &mut [u32]),
        tiles: &[u32],
    ) -> Result<()> {
        let (queries, own) = (batch.queries, first..first + keys.len() / batch.k);
        let words = words_of(&queries.points.space, false);
        let arguments = ScanWordsArgs {
            query_rows: queries.points.rows(),
            query_ids: queries.ids.slice(own.clone()),
            query_filter: Filter {
                groups: queries.filter.groups.slice_if_any(own.clone()),
                cores: queries.filter.cores.slice_if_any(own),
            },
            query_words: self.words.view().slice(first * words..self.words.len()),
            rows: batch.references.points.rows(),
            ids: batch.references.ids,
            filter: batch.references.filter,
            reference_words: references.words.view(),
            tiles: View::of(tiles),
            keys: ViewMut::of_mut(keys),
            others: ViewMut::of_mut(others),
            scale: self.scale,
            words: words as u64,
            k: batch.k as u64,
            is_own: batch.is_own.into(),
            vector_bytes: self.vector_bytes,
        };
        Device::host().run(kernels::scan_words, 1, arguments)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::NONE;
    use crate::model::{Metric, Points, mix};
    use crate::points::rows::HeldRows;

    /// Every other test runs only the widest.
    #[test]
    fn all_widths_of_vectors_find_the_same_neighbours() -> Result<()> {
        let values = Vec::from_iter((0..100 * 300).map(|at| (mix(at) % 5) as f32 / 2.0));
        for metric in [Metric::Manhattan, Metric::Chebyshev, Metric::Hamming, Metric::Jaccard] {
            let space = Space::new(&Points::new(&values, 300, metric)?)?;
            let (frame, ids) = (Frame::of(&space)?, Vec::from_iter(0..100));
            let points = &HeldRows::new(Device::host(), space)?;
            let all = TilePoints { points, ids: View::of(&ids), filter: Filter::default() };
            let batch = Batch { queries: all, references: all, is_own: true, k: 5 };
            let references = PackedWords::of_references(all, &frame)?;
            let lists = |vector_bytes| -> Result<_> {
                let (mut keys, mut others) = (vec![f64::INFINITY; 500], vec![NONE; 500]);
                let queries = PackedWords { vector_bytes, ..PackedWords::of_queries(all, &frame)? };
                queries.scan(&references, batch, 0, (&mut keys, &mut others), &[0])?;
                Ok((keys, others))
            };
            let widest = lists(vector_bytes())?;
            assert!(!widest.1.contains(&NONE));
            for bytes in [16, 32].into_iter().filter(|&it| it < vector_bytes()) {
                assert_eq!(lists(bytes)?, widest, "{metric:?}");
            }
        }
        Ok(())
    }
}
