//! A job's last step: its result, with where that came from.

use std::path::Path;
use std::time::Instant;

use super::input::Source;
use super::state::Job;
use super::summary::{Summary, to_json};
use crate::config::Settings;
use crate::engine::timed;
use crate::io::output::Destination;
use crate::io::result::{self, Format, Provenance};
use crate::io::source::{Fingerprint, size_on_disk};
use crate::io::{guard, url};
use crate::stream::Comparison;
use crate::{Error, Result, Results};

pub struct Output(Format, Destination);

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
        let Some(path) = self.settings.run.output.as_deref().filter(|_| self.leads()) else {
            return Ok(None);
        };
        let format = Format::of(path)?;
        format
            .holds(&self.spec.tables())
            .map_err(|limit| Error::usage(format!("{limit}; end the output's name in .h5")))?;
        let inputs = self.settings.other_inputs().chain(input);
        Ok(Some(Output(format, guard::destination_after(earlier, path, inputs)?)))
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

    pub(super) fn write(
        &mut self,
        results: &Results,
        lineage: &Lineage,
        output: &Output,
    ) -> Result<()> {
        let (Output(format, destination), start) = (output, Instant::now());
        let (tables, progress, mut seconds) = (self.spec.tables(), self.progress.clone(), 0.0);
        let provenance = || {
            self.summary.statistics.seconds.write = start.elapsed().as_secs_f64();
            lineage.clone().with(self.summed_up())
        };
        timed(&mut seconds, || {
            result::write(results, &tables, provenance, *format, destination, &*progress)
        })?;
        self.summary.statistics.seconds.write = seconds;
        Ok(())
    }
}
