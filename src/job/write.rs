//! A job's last step: its result, with where that came from.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use super::dealing::{self, Layout};
use super::input::Source;
use super::state::Job;
use super::summary::{Summary, to_json};
use crate::config::Settings;
use crate::engine::{Link, timed};
use crate::io::output::{Destination, cannot_write};
use crate::io::output_folder::{OutputFolder, is_folder};
use crate::io::result::{self, Format, Provenance};
use crate::io::source::{Fingerprint, size_on_disk};
use crate::io::{guard, url};
use crate::stream::Comparison;
use crate::{Error, Result, Results};

pub enum Output {
    File(Format, Destination),
    /// Of Parquet, with a file from each rank.
    Folder(OutputFolder),
}

/// What a result was made from.
#[derive(Clone)]
pub struct Lineage {
    settings: Settings,
    input: Fingerprint,
    /// That of a result which was cut again. It takes the place of the two above.
    earlier: Option<Provenance>,
    other_inputs: Vec<Fingerprint>,
}

impl Lineage {
    pub fn with(self, summary: &Summary) -> Provenance {
        let Self { mut settings, input, earlier, other_inputs } = self;
        let (configuration, input, earlier_inputs) = match earlier {
            Some(it) => (it.configuration, it.input, it.other_inputs),
            None => {
                settings.input.url = settings.input.url.as_deref().map(url::without_secrets);
                (to_json(&settings), input, Vec::new())
            }
        };
        Provenance {
            version: env!("CARGO_PKG_VERSION").into(),
            configuration,
            summary: summary.to_json(),
            input,
            other_inputs: [earlier_inputs, other_inputs].concat(),
        }
    }
}

impl Job<'_> {
    /// Where the result goes, if that can hold it and is none of the files that it comes from.
    pub(super) fn check_output(
        &self,
        input: Option<&Path>,
        earlier: Option<&Provenance>,
    ) -> Result<Option<Output>> {
        let Some(path) = self.settings.run.output.as_deref() else { return Ok(None) };
        let is_folder = is_folder(path);
        if !self.leads() {
            return Ok(is_folder.then(|| Output::Folder(OutputFolder::unchecked(path))));
        }
        let format = match Format::of(path) {
            Ok(format) if is_folder && format != Format::Parquet => {
                return Err(cannot_write(
                    path,
                    "it is a folder, and a result's folder holds Parquet",
                ));
            }
            format => {
                if is_folder {
                    Format::Parquet
                } else {
                    format?
                }
            }
        };
        format
            .holds(&self.spec.tables())
            .map_err(|limit| Error::usage(format!("{limit}; end the output's name in .h5")))?;
        let inputs = self.settings.other_inputs().chain(input);
        Ok(Some(match is_folder {
            true => Output::Folder(guard::folder_after(earlier, path, inputs)?),
            false => Output::File(format, guard::destination_after(earlier, path, inputs)?),
        }))
    }

    pub(super) fn lineage(&self, source: &Source) -> Result<Lineage> {
        let files = self.settings.other_inputs().filter(|path| size_on_disk(path).is_some());
        Ok(Lineage {
            settings: self.settings.clone(),
            input: self
                .comparison
                .take()
                .map_or_else(|| Ok(source.fingerprint.clone()), Comparison::finish)?,
            earlier: source.earlier.clone(),
            other_inputs: files.map(Fingerprint::of_file).collect::<Result<_>>()?,
        })
    }

    /// The summary as it stands.
    pub(super) fn summed_up(&mut self) -> &Summary {
        self.summary.statistics.seconds.total = self.start.elapsed().as_secs_f64();
        &self.summary
    }

    /// Writes the results, and returns those that are for this process's caller.
    pub(super) fn deliver(
        &mut self,
        results: Results,
        lineage: &Lineage,
        output: Option<Output>,
    ) -> Result<Results> {
        let folder = match output {
            Some(Output::File(format, destination)) => {
                self.write(&results, lineage, format, &destination).map(|()| None)?
            }
            Some(Output::Folder(folder)) => Some(folder),
            None => None,
        };
        let Some(link) = self.link.clone().filter(|_| folder.is_some() || self.layout.is_some())
        else {
            folder.map_or(Ok(()), |it| self.write_folder(&it, &results, None, lineage))?;
            return Ok(results);
        };
        let (layout, rows) = (
            self.layout.clone().unwrap_or(Layout::Even),
            self.summary.queries.unwrap_or(self.summary.vertices),
        );
        let mut dealt = dealing::deal(&link, results, rows as usize, &layout)?;
        if let Some(labels) = dealt.results.clusters.as_ref().filter(|_| self.keeps_own_rows()) {
            self.summary.add_up_clusters(&link, labels, dealt.results.is_core.as_deref())?;
        }
        if let Some(folder) = folder {
            dealt.share_names(&link)?;
            self.write_folder(&folder, &dealt.results, Some(dealt.rows.clone()), lineage)?;
        }
        if self.layout.is_some() { dealt.for_caller(&link, &layout) } else { Ok(dealt.results) }
    }

    /// With other ranks, the results are those of this one's `rows`.
    fn write_folder(
        &mut self,
        folder: &OutputFolder,
        results: &Results,
        rows: Option<Range<usize>>,
        lineage: &Lineage,
    ) -> Result<()> {
        let (start, link, progress) = (Instant::now(), self.link.clone(), self.progress.clone());
        let draft = self.leads().then(|| folder.draft()).transpose()?;
        let name = draft.as_ref().map(|it| it.name().to_owned());
        let name = link.as_ref().map_or(Ok(name.clone()), |link| link.broadcast_value(&name))?;
        let file =
            folder.file(&name.expect("rank 0 has a draft"), link.as_ref().map_or(0, Link::rank))?;
        result::write_part(results, self.spec.tables()[0], rows, &file, &*progress)?;
        link.iter().try_for_each(|link| link.all_gather_values(&()).map(drop))?;
        self.summary.statistics.seconds.write = start.elapsed().as_secs_f64();
        let description = to_json(&lineage.clone().with(self.summed_up())).to_string();
        draft.map_or(Ok(()), |draft| folder.publish(draft, description.as_bytes(), &*progress))
    }

    fn write(
        &mut self,
        results: &Results,
        lineage: &Lineage,
        format: Format,
        destination: &Destination,
    ) -> Result<()> {
        let start = Instant::now();
        let (tables, progress, mut seconds) = (self.spec.tables(), self.progress.clone(), 0.0);
        let provenance = || {
            self.summary.statistics.seconds.write = start.elapsed().as_secs_f64();
            lineage.clone().with(self.summed_up())
        };
        timed(&mut seconds, || {
            result::write(results, &tables, provenance, format, destination, &*progress)
        })?;
        self.summary.statistics.seconds.write = seconds;
        Ok(())
    }
}
