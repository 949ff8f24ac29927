//! Sending a large file of embeddings to the only worker while it is read.

use super::file::FileReader;
use super::input::{Content, Input};
use crate::api::{PointSource, SentPoints, Shipment};
use crate::engine::Run;
use crate::io::graph::{Stretch, Vertices};
use crate::io::points::{Share, read_share};
use crate::io::source::Source;
use crate::io::{Wanted, folder};
use crate::points::MOST_TREE_DIMENSIONS;
use crate::stream::Checksums;
use crate::{Devices, Labels, Result};

/// A stretch of this size is read in the time that a GPU takes to start.
const STRETCH_BYTES: u64 = 1 << 30;
/// A smaller device takes smaller ones, down to this.
const LEAST_STRETCH_BYTES: u64 = 1 << 19;
/// A first look at the rows reads one part in this many of a stretch.
const LOOKED_ONE_IN: usize = 16;
/// The rows stay on the device. If they take more than one part in this many, a search may need their room.
const ROWS_ONE_IN: u64 = 6;

impl FileReader<'_> {
    /// None if the file has to be read whole, which also words any fault that it has.
    pub(super) fn send_points(&self, source: &Source) -> Result<Option<Input<'static>>> {
        let (devices, size) = (&self.settings.devices, source.stored_size());
        let cap = devices.device_memory.map_or(u64::MAX, |it| it.0);
        let count =
            size / (cap / ROWS_ONE_IN / 8).clamp(LEAST_STRETCH_BYTES, STRETCH_BYTES) as usize;
        let is_alone = match &self.spec.engine.selector.devices {
            Devices::Gpus(gpus) => gpus.len() == 1,
            other => matches!(other, Devices::Automatic | Devices::CpuWorkers(1)),
        };
        if count < 2
            || !is_alone
            || self.link.is_some()
            || !matches!(self.spec.wanted, Wanted::Points(_) | Wanted::Either)
            || !self.spec.measure.metric.takes_shards()
        {
            return Ok(None);
        }
        let (options, look) =
            (&self.settings.input.options, Stretch::new(0, LOOKED_ONE_IN * count));
        let Some(first) = read_share(source, options, self.spec.wanted, look) else {
            return Ok(None);
        };
        // Each thread must find enough files or row groups in a stretch.
        let count = count.min(first.pieces / (2 * rayon::current_num_threads()));
        let is_wide = first.points.iter().any(|it| it.dimensions() > MOST_TREE_DIMENSIONS);
        let Some((read_as, _)) = first.reading().filter(|_| is_wide && count > 1) else {
            return Ok(None);
        };
        let (sent, checksums) = Checksums::during(source, None, || {
            source.guarded(&**self.progress, |source| self.send(source, &first, count))
        });
        let fingerprint = checksums.into_fingerprint(self.comparison)?;
        let files = folder::describe(source);
        let read_as = format!("{read_as}{files}; sent to the device in {count} stretches");
        Ok(sent?.map(|it| {
            let content = Content::Points(PointSource::Sent(it));
            Input::new(content, read_as, fingerprint, size as u64)
        }))
    }

    /// Each stretch is read while the one before it is sent. They must all be read as the `first` rows were.
    fn send(&self, source: &Source, first: &Share, count: usize) -> Result<Option<SentPoints>> {
        let (options, wanted, measure) =
            (&self.settings.input.options, self.spec.wanted, &self.spec.measure);
        let read = |index: usize| {
            let share = read_share(source, options, wanted, Stretch::new(index, count));
            share.filter(|it| it.points.is_none() || it.reading() == first.reading())
        };
        let like = first.points.clone().expect("the first look has found rows");
        let (like, mut next) = (like.in_unit(measure.unit).in_box(&measure.sides), read(0));
        self.opening.engine()?.on_worker(|Run { team, progress, .. }| {
            let (most_bytes, mut names) = ((team.memory() / ROWS_ONE_IN) as usize, Vec::new());
            let mut shipment = Shipment::new(team.device(), like, most_bytes)?;
            for done in 1..=count {
                progress.check()?;
                let Some(Share { points, .. }) = next.take() else { return Ok(None) };
                let is_sent = rayon::in_place_scope(|scope| {
                    scope.spawn(|_| next = (done < count).then(|| read(done)).flatten());
                    let Some(points) = points else { return Ok(true) };
                    names.push(Vertices { count: points.count(), labels: points.labels().clone() });
                    shipment.push(&points, done, count).inspect(|_| source.release())
                })?;
                if !is_sent {
                    return Ok(None);
                }
            }
            let labels = match first.are_named {
                true => Vertices::labels_in_turn(&names),
                false => Labels::Consecutive { first_id: 0 },
            };
            shipment.finish(labels).map(Some)
        })
    }
}
