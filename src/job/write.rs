//! A job's last step: its result, with where that came from.

use std::path::Path;
use std::time::Instant;

use serde_json::json;

use super::input::Source;
use super::state::Job;
use super::summary::to_json;
use crate::engine::timed;
use crate::io::output::Destination;
use crate::io::result::{self, Format, Provenance};
use crate::io::source::Fingerprint;
use crate::io::{guard, url};
use crate::{Error, Result, Results};

pub struct Output(Format, Destination);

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

    /// Without the version and the summary, which are those at the time of writing.
    pub(super) fn provenance(&self, source: &Source) -> Result<Provenance> {
        let mut provenance = source.earlier.clone().unwrap_or_else(|| {
            let mut settings = self.settings.clone();
            settings.input.url = settings.input.url.as_deref().map(url::without_secrets);
            Provenance {
                version: String::new(),
                configuration: to_json(&settings),
                summary: json!({}),
                input: source.fingerprint.clone(),
                other_inputs: Vec::new(),
            }
        });
        for path in self.settings.other_inputs().filter(|path| path.is_file()) {
            provenance.other_inputs.push(Fingerprint::of_file(path)?);
        }
        Ok(provenance)
    }

    /// With the summary as it stands.
    pub(super) fn summed_up(&mut self, provenance: Provenance) -> Provenance {
        self.summary.statistics.seconds.total = self.start.elapsed().as_secs_f64();
        let version = env!("CARGO_PKG_VERSION").into();
        Provenance { version, summary: self.summary.to_json(), ..provenance }
    }

    pub(super) fn write(
        &mut self,
        results: &Results,
        provenance: &Provenance,
        output: &Output,
    ) -> Result<()> {
        let (Output(format, destination), start) = (output, Instant::now());
        let (tables, progress, mut seconds) = (self.spec.tables(), self.progress.clone(), 0.0);
        let provenance = || {
            self.summary.statistics.seconds.write = start.elapsed().as_secs_f64();
            self.summed_up(provenance.clone())
        };
        timed(&mut seconds, || {
            result::write(results, &tables, provenance, *format, destination, &*progress)
        })?;
        self.summary.statistics.seconds.write = seconds;
        Ok(())
    }
}
