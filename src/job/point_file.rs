//! Reading a file of points as ranks do, so that each holds only a shard.

use super::file::FileReader;
use super::input::{Content, Input};
use crate::Result;
use crate::api::{PointShard, PointSource};
use crate::engine::Link;
use crate::io::folder;
use crate::io::graph::Stretch;
use crate::io::points::{Share, read_share};
use crate::io::source::{Fingerprint, Source, seekable_size};
use crate::stream::{Checksums, HostBudget, names_of_all};

impl FileReader<'_> {
    /// Each rank reads its own rows of an array or a Parquet file, or its own files of a folder. Rank 0 reads any
    /// other file alone, and so it does if it is to verify the result.
    /// If that turns out to be a graph or sparse rows, the others read it too.
    pub(super) fn read_points(&self, link: &Link) -> Result<Input<'static>> {
        let (cap, progress) = (self.settings.devices.host_memory.map(|it| it.0), &**self.progress);
        let size = seekable_size(self.path)?;
        link.agree("inputs", serde_json::json!({ "size": size }))?;
        self.opening.start();
        let open = || Source::open_within(self.path, cap, progress);
        if size.is_some()
            && !self.settings.run.verify
            && let Some(input) = self.read_own_rows(link, open()?)?
        {
            return Ok(input);
        }
        let read = || {
            let source = open()?;
            HostBudget::new(cap)
                .require_for_content(source.size())
                .and_then(|()| self.read_whole(source))
        };
        let whole = (link.rank() == 0).then(read).transpose()?;
        self.opening.engine()?;
        let is_points = whole.iter().all(|it| {
            matches!(&it.content, Content::Points(PointSource::OnHost(points)) if points.array.sparse().is_none())
        });
        match (link.all_gather_values(&is_points)?[0], whole) {
            (
                true,
                Some(Input { content: Content::Points(PointSource::OnHost(points)), source }),
            ) => Ok(Input { content: self.shard_of(Some(points)), source }),
            (true, _) => {
                Ok(Input::new(self.shard_of(None), String::new(), Fingerprint::of_arrays(), 0))
            }
            (false, whole) => whole.map_or_else(read, Ok),
        }
    }

    /// None unless every rank could.
    fn read_own_rows(&self, link: &Link, source: Source) -> Result<Option<Input<'static>>> {
        let (share, options) =
            (Stretch::new(link.rank(), link.size()), &self.settings.input.options);
        let read = |source: &Source| Ok(read_share(source, options, self.spec.wanted, share));
        let (own, checksums) =
            Checksums::during(&source, Some(link), || source.guarded(&**self.progress, read));
        let own = self.opening.engine().and(own)?;
        // A folder's ranks each settle the columns from their own files.
        let readings = link.all_gather_values(&own.as_ref().map(Share::reading))?;
        let Some(mut readings) = Option::<Vec<_>>::from_iter(readings) else { return Ok(None) };
        readings.retain(Option::is_some);
        readings.dedup();
        let (Some(Share { points, are_named, .. }), [Some((read_as, _))]) = (own, &readings[..])
        else {
            return Ok(None);
        };
        let fingerprint = checksums.into_fingerprint(self.comparison)?;
        let names = names_of_all(link, points.as_ref(), are_named)?;
        let (read_as, bytes) = (
            read_as.clone() + &folder::describe(&source),
            share.of(source.stored_size()).len() as u64,
        );
        Ok(Some(Input::new(self.shard_of(points), read_as, fingerprint, bytes).named(names)))
    }

    fn shard_of(&self, points: Option<crate::Points<'static>>) -> Content<'static> {
        let measure = self.spec.measure.clone();
        let points = points.map(|it| it.in_unit(measure.unit).in_box(&measure.sides));
        Content::PointShard(PointShard { points, measure, keeps_own_rows: self.keeps_own_rows })
    }
}
