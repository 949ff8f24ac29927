//! A job's first step: from what it is given to its input.

use std::path::Path;
use std::time::Instant;

use serde_json::json;

use super::file::FileReader;
use super::input::{Content, Given, Input, ON_DEVICE};
use super::opening::Opening;
use super::origin::{Origin, saved_settings};
use super::state::Job;
use super::summary::to_json;
use super::{Saved, saved};
use crate::api::{PointArrays, PointSource, among_queries};
use crate::config::Task;
use crate::device::ForeignArray;
use crate::io::result::Provenance;
use crate::io::{self, is_result};
use crate::{Error, Metric, Result};

impl<'a> Job<'a> {
    /// None for an input in memory.
    pub(super) fn locate(&self, given: &Given) -> Result<Option<Origin<'a>>> {
        let locate = || Origin::locate(&self.settings.input, &*self.progress);
        matches!(given, Given::Named).then(locate).transpose()
    }

    pub(super) fn read_queries<'q>(
        &self,
        given: Option<Given<'q>>,
    ) -> Result<Option<PointSource<'q>>> {
        let (settings, spec) = (self.settings, &self.spec);
        let content = match (given, settings.queries()) {
            (Some(Given::Data(data, _)), _) => Content::of(data, spec),
            // However square, they are no matrix of distances.
            (Some(Given::Rows { rows, has_place }), _) => {
                self.read_rows(rows, has_place, Some(spec.measure.metric))
                    .map_err(among_queries)?
                    .content
            }
            (_, Some(path)) => {
                let read = io::read(path, &settings.input.options, spec.wanted, &*self.progress)?;
                self.agree("queries", || json!({ "checksum": read.fingerprint.checksum }))?;
                Content::of(read.data, spec)
            }
            (None, None) => return Ok(None),
            (Some(_), None) => return Err(Error::refused("the queries are points, one a row")),
        };
        content.into_queries().map(Some)
    }

    pub(super) fn read<'g>(
        &mut self,
        given: Given<'g>,
        origin: Option<&Origin>,
        opening: &Opening,
    ) -> Result<Input<'g>> {
        let (settings, start) = (self.settings, Instant::now());
        let is_cut = matches!(self.spec.tasks[..], [Task::Clusters(_)]);
        if given.earlier().is_some() && !is_cut {
            return Err(Error::usage("a result can only be cut again"));
        }
        let mut solve_seconds = 0.0;
        let input = match (given, origin) {
            (Given::Saved(saved), _) => self.resume(*saved, "the result".as_ref())?,
            (Given::Named, Some(Origin::File(path, _))) if is_cut && is_result(path) => {
                settings.input.options.check_apply_to(io::Format::Hdf5, false)?;
                self.resume(Saved::read(path)?, path)?
            }
            (Given::DeviceForest(edges, earlier), _) => {
                let earlier = self.adopt_method(*earlier, "the result".as_ref())?;
                self.spec.tasks.insert(0, Task::Forest(earlier.goal()));
                Input::in_memory(Content::DeviceEdges(edges), ON_DEVICE).after(earlier)
            }
            _ if let Err(cause) = self.spec.measure.check() => return Err(Error::Usage(cause)),
            (Given::Data(data, read_as), _) => {
                Input::in_memory(Content::of(data, &self.spec), read_as)
            }
            (Given::DeviceEdges(edges), _) => {
                Input::in_memory(Content::DeviceEdges(edges), ON_DEVICE)
            }
            (Given::Rows { rows, has_place }, _) => {
                // Only all ranks' rows together could be a matrix of distances.
                let metric =
                    settings.metric().or(self.link.as_ref().map(|_| self.spec.measure.metric));
                self.read_rows(rows, has_place, metric)?
            }
            (Given::Named, Some(origin @ Origin::File(path, input))) => {
                let (spec, link, progress) = (&self.spec, self.link.as_ref(), &self.progress);
                let reader = FileReader {
                    path,
                    settings,
                    spec,
                    link,
                    opening,
                    progress,
                    solve_seconds: 0.0.into(),
                    comparison: &self.comparison,
                    keeps_own_rows: self.keeps_own_rows(),
                };
                let read = reader
                    .read()
                    .map_err(|it| origin.explain(io::explain(path, &input.options, it)));
                solve_seconds = reader.solve_seconds.get();
                read?
            }
            (Given::Named, origin) => {
                opening.start();
                let origin = origin.expect("a named input has been located");
                Input::of(origin.read(self.spec.wanted, &*self.progress)?, &self.spec, 0)
            }
        };
        if origin.is_some() {
            self.summary.statistics.seconds.read = start.elapsed().as_secs_f64() - solve_seconds;
        }
        Ok(input)
    }

    fn read_rows<'r>(
        &self,
        rows: ForeignArray<'r>,
        has_place: bool,
        metric: Option<Metric>,
    ) -> Result<Input<'r>> {
        let points = PointArrays { rows, metric, measure: self.spec.measure.clone() };
        Input::of_rows(points, has_place, &self.settings.input.options, &self.spec, &*self.progress)
    }

    /// The new result is still one of the original input. `path` names the earlier one in errors.
    fn resume(&mut self, saved: Saved, path: &Path) -> Result<Input<'static>> {
        let (forest, Saved { results, provenance: earlier }) = saved.take_forest(path)?;
        self.columns.earlier = results.kept;
        let content = Content::Forest(forest, results.cores, results.labels);
        let read_as = format!("the forest of a result for {}", earlier.input.name);
        Ok(Input::in_memory(content, read_as).after(self.adopt_method(earlier, path)?))
    }

    /// Completes the clustering with the earlier result's, and returns what the new one comes from.
    fn adopt_method(&mut self, mut earlier: Provenance, path: &Path) -> Result<Provenance> {
        let (clustering, cluster) =
            saved::method_for(&earlier, path, self.settings, &*self.progress)?;
        self.spec.tasks = vec![Task::Clusters(clustering)];
        self.spec.relabelling =
            cluster.relabelling(saved_settings(&earlier).input.options.min_present.is_some())?;
        self.summary.method = Some(cluster.method());
        self.summary.note_tree_of(&earlier);
        if let Some(configuration) = earlier.configuration.as_object_mut() {
            configuration.insert("cluster".into(), to_json(&cluster));
            configuration.insert("run".into(), to_json(&self.settings.run));
        }
        Ok(earlier)
    }
}
