//! A saved result's clusters, with the points that they came from: their summary, and new points.

#![allow(missing_docs, reason = "only `internal` shows them")]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::input::Given;
use super::opening::is_small_set;
use super::origin::saved_settings;
use super::state::Job;
use super::{Saved, original};
use crate::api::PointSource;
use crate::cluster::{self, Centres, Fitted, Predicted, Predictor};
use crate::config::{DeviceSettings, InputSettings, KnnSettings, PointSettings, Settings, given};
use crate::io::listing::Listing;
use crate::message::{Advise, Message};
use crate::{
    Clustering, Devices, Error, Labels, Metric, Neighbours, Points, Progress, ReadOptions, Result,
};

/// Points that a caller gives.
#[allow(clippy::large_enum_variant, reason = "a call has at most two")]
pub enum Supplied<'a> {
    File(PathBuf),
    InMemory(Given<'a>),
}

pub struct Clustered<'a> {
    pub saved: Saved,
    path: &'a Path,
    progress: Arc<dyn Progress>,
    /// Each cut's method, which seeds do not have.
    methods: Vec<Option<Clustering>>,
}

pub struct Prediction {
    /// Of the new points.
    pub names: Labels,
    /// With the name of each cut. A result's only cut has none.
    pub cuts: Vec<(String, Predicted)>,
    near: Neighbours,
}

impl<'a> Clustered<'a> {
    pub fn read(path: &'a Path, progress: Arc<dyn Progress>) -> Result<Self> {
        let (results, provenance) = crate::io::result::read_consistent(path)?;
        if results.clusters.is_none() || results.forest.is_none() {
            return Err(Error::input(
                path,
                "this result has no clusters; make them with `mst-cluster cluster`",
            ));
        }
        let settings = saved_settings(&provenance);
        let (plan, only) = (settings.relabelling()?, settings.clustering()?);
        if only.is_none() || plan.cuts.len() != results.cuts.len() {
            return Err(Error::input(path, "this result does not say how its clusters were found"));
        }
        let methods = match plan.cuts.is_empty() {
            true => vec![only.filter(|_| !plan.is_seeded)],
            false => plan.cuts.iter().map(|it| Some(it.1)).collect(),
        };
        Ok(Self { saved: Saved { results, provenance }, path, progress, methods })
    }

    /// What `work` makes of each cut, with its name.
    fn with_cuts<T>(
        &self,
        work: impl FnOnce(Vec<(&str, Fitted, Option<Clustering>)>) -> Result<T>,
    ) -> Result<T> {
        let Saved { results, provenance } = &self.saved;
        let min_samples = provenance.summary["min_samples"].as_u64().unwrap_or(1).max(1) as usize;
        if min_samples > 1 && results.cores.is_none() {
            return Err(Error::input(self.path, "the result lacks /core_distance"));
        }
        let cuts = results.all_cuts();
        let members = Vec::from_iter(cuts.iter().map(|it| it.members()));
        let fitted =
            cuts.iter().zip(&members).zip(&self.methods).map(|((cut, members), &method)| {
                let fitted = Fitted {
                    forest: results.forest.as_ref().expect("it was there when the result was read"),
                    cores: results.cores.as_deref(),
                    min_samples,
                    is_core: results.is_core.as_deref(),
                    labels: &cut.labels,
                    members,
                    is_spread: cut.is_assigned.is_some(),
                };
                (&*cut.name, fitted, method)
            });
        work(fitted.collect())
    }

    /// Those of a search among the result's points, which reads others, perhaps from the file `new`, as those were read.
    fn search_settings(
        &self,
        new: Option<&Path>,
        options: &ReadOptions,
        devices: DeviceSettings,
    ) -> Result<Settings> {
        let (provenance, k) = (&self.saved.provenance, Some(1));
        let measure = provenance.measure().unwrap_or_default();
        let mut saved = saved_settings(provenance);
        if let (Some(path), None) = (new, options.format) {
            saved.input.options = original::options_for(path, provenance, &*self.progress)?;
        }
        let options = saved.merged(given(options)?)?.input.options;
        let points = PointSettings {
            metric: Some(measure.metric),
            unit: measure.unit,
            sides: measure.sides,
            k,
            ..Default::default()
        };
        Ok(Settings {
            input: InputSettings::file(None, options),
            points: Some(points),
            knn: Some(KnnSettings::default()),
            devices,
            ..Settings::default()
        })
    }

    /// The result's own points, or else why they are not at hand.
    fn points<'p>(&self, supplied: Option<Supplied<'p>>) -> Result<Result<Points<'p>, Message>> {
        let (saved, progress) = (&self.saved, &*self.progress);
        Ok(match supplied {
            Some(Supplied::File(path)) => Ok(original::read_points(&path, saved, progress)?),
            Some(Supplied::InMemory(given)) => {
                let settings =
                    self.search_settings(None, &ReadOptions::default(), Default::default())?;
                let source =
                    Job::new(&settings, None, self.progress.clone())?.read_queries(Some(given))?;
                let points = source.expect("they were given").on_host()?;
                original::check_points(&points, saved, progress).map(|()| Ok(points))?
            }
            None => {
                original::find_points(self.path, &saved.provenance, progress)?.ok_or_else(|| {
                    let cause = match saved.provenance.input_path() {
                        Some(_) => format!("{} has moved or changed", saved.provenance.input.name),
                        None => "the result's points were not in a file".into(),
                    };
                    cause.give("points", ())
                })
            }
        })
    }

    /// Gives `take` the table with a row for each cluster.
    pub fn summary<T>(
        &self,
        points: Option<Supplied>,
        take: impl FnOnce(&Listing) -> Result<T>,
    ) -> Result<T> {
        let Saved { results, provenance } = &self.saved;
        let points = match provenance.metric().filter(|&it| Centres::exist_under(it)) {
            Some(_) => self
                .points(points)?
                .map_err(|why| self.progress.say(why.when("for the centres")))
                .ok(),
            None => None,
        };
        // A centre of sparse rows would have a column for each word.
        let points = points.filter(|it| it.array.sparse().is_none());
        let centres = points.as_ref().map(Centres::of);
        let rows = self.with_cuts(|cuts| {
            let entries = |(name, fitted, method): (&str, _, _)| {
                let name = name.to_owned();
                cluster::catalogue(fitted, method, centres.as_ref())
                    .into_iter()
                    .map(move |it| (name.clone(), it))
            };
            Ok(Vec::from_iter(cuts.into_iter().flat_map(entries)))
        })?;
        let (entry, mut listing) = (|row: usize| &rows[row].1, Listing::new(rows.len()));
        if !results.cuts.is_empty() {
            let value = |row: usize| rows[row].0.parse().unwrap_or(f64::NAN);
            listing = match results.cuts.iter().all(|it| it.name.parse::<i64>().is_ok()) {
                true => listing.integers("cut", move |row| value(row) as i64),
                false => listing.decimals("cut", value),
            };
        }
        listing =
            listing.clusters("cluster", results.cluster_names.as_deref(), |row| entry(row).cluster);
        listing = listing.integers("size", |row| entry(row).size as i64);
        if results.is_assigned.is_some() {
            listing = listing.integers("members", |row| entry(row).members as i64);
        }
        listing = listing.names("exemplar", &results.labels, |row| entry(row).exemplar);
        listing =
            listing.attributes("", &results.kept.of_vertices, |row| entry(row).exemplar as usize);
        if rows.iter().any(|it| !it.1.persistence.is_nan()) {
            listing = listing.decimals("persistence", |row| entry(row).persistence);
        }
        for (axis, name) in points.iter().flat_map(axis_names).enumerate() {
            listing =
                listing.decimals(&format!("center_{name}"), move |row| entry(row).centre[axis]);
        }
        take(&listing)
    }

    /// The new points are read with the result's options, unless these `options` say otherwise.
    pub fn predict(
        &self,
        new: Supplied,
        points: Option<Supplied>,
        options: &ReadOptions,
        devices: DeviceSettings,
    ) -> Result<Prediction> {
        if self.saved.provenance.metric().is_none_or(|it| it == Metric::Precomputed) {
            let cause = "this result is of a graph or of distances, so there are no points to compare new ones with";
            return Err(Error::input(self.path, cause));
        }
        let file = if let Supplied::File(path) = &new { Some(&**path) } else { None };
        let mut settings = self.search_settings(file, options, devices)?;
        let given = match new {
            Supplied::File(path) => {
                settings.knn = Some(KnnSettings { queries: Some(path) });
                None
            }
            Supplied::InMemory(given) => Some(given),
        };
        let job = Job::new(&settings, None, self.progress.clone())?;
        let queries = job
            .read_queries(given)?
            .as_ref()
            .map(PointSource::on_host)
            .expect("they were given")?;
        let points = self.points(points)?.map_err(|why| Error::input(self.path, why))?;
        let (opening, count) = (job.opening(None), points.count() as usize);
        if is_small_set(count + queries.count() as usize, points.dimensions()) {
            opening.prefer(Devices::cpu());
        }
        let loaded = opening.engine()?.load(&points)?;
        self.with_cuts(|cuts| {
            let predictors = cuts.iter().map(|&(_, fitted, method)| Predictor::new(fitted, method));
            let predictors = predictors.collect::<Result<Vec<_>>>()?;
            let mut k = predictors[0].neighbours_needed();
            loop {
                let near = loaded.nearest_neighbours_of(&queries, k)?;
                let found: Option<Vec<_>> =
                    predictors.iter().map(|it| it.predict(&near)).collect::<Result<_>>()?;
                if let Some(found) = found {
                    let cuts = cuts.iter().map(|it| it.0.to_owned()).zip(found).collect();
                    return Ok(Prediction { names: queries.labels().clone(), cuts, near });
                }
                k = count.min(4 * k);
            }
        })
    }

    pub fn listing_of<'p>(
        &'p self,
        Prediction { names, cuts, near }: &'p Prediction,
    ) -> Listing<'p> {
        let results = &self.saved.results;
        let mut listing =
            Listing::new(near.index.len() / near.k).names("vertex", names, |row| row as u32);
        for (cut, (labels, probabilities)) in cuts {
            let heading =
                |name: &str| if cut.is_empty() { name.to_owned() } else { format!("{name}_{cut}") };
            listing =
                listing.clusters(&heading("cluster"), results.cluster_names.as_deref(), |row| {
                    labels[row]
                });
            if let Some(values) = probabilities {
                listing = listing.decimals(&heading("probability"), |row| values[row]);
            }
        }
        listing
            .names("nearest", &results.labels, |row| near.index[row * near.k])
            .only_where(|row| near.distance[row * near.k].is_finite())
            .decimals("distance", |row| near.distance[row * near.k])
    }
}

fn axis_names(points: &Points) -> Vec<String> {
    match points.measure.metric {
        Metric::Haversine => vec!["latitude".into(), "longitude".into()],
        _ if points.headings.len() == points.dimensions()
            && crate::io::join::first_repeated(&points.headings).is_none() =>
        {
            points.headings.to_vec()
        }
        _ => (0..points.dimensions()).map(|axis| axis.to_string()).collect(),
    }
}
