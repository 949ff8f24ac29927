//! An earlier result, and the method by which it is cut again.

use std::path::Path;

use super::origin::saved_settings;
use crate::config::{ClusterSettings, Method, Settings, given};
use crate::io::is_result;
use crate::io::result::{self, Provenance};
use crate::io::source::Fingerprint;
use crate::message::{Advise, Message};
use crate::model::Measure;
use crate::{Clustering, Dbscan, Error, Forest, Labels, Progress, Result, Results, Unit};

/// A result that was made earlier.
pub struct Saved {
    /// What was computed.
    pub results: Results,
    /// Its settings, summary and input.
    pub provenance: Provenance,
}

impl Saved {
    /// Reads an `.h5` result.
    pub fn read(path: &Path) -> Result<Self> {
        let (results, mut provenance) = result::read_consistent(path)?;
        provenance.other_inputs.push(Fingerprint::of_file(path)?);
        Ok(Self { results, provenance })
    }

    /// As much of a result as cutting it again takes. The provenance gives the forest's goal.
    pub fn of_forest(
        forest: Forest,
        cores: Option<Vec<f64>>,
        labels: Labels,
        provenance: Provenance,
    ) -> Self {
        let forest = Some(Forest { goal: provenance.goal(), ..forest });
        Self { results: Results { forest, cores, ..Results::new(labels) }, provenance }
    }

    /// Its forest, which is safe to work on, and the rest of it. `path` names it in errors.
    pub(super) fn take_forest(mut self, path: &Path) -> Result<(Forest, Self)> {
        if !self.results.is_consistent(self.results.vertex_count()) {
            return Err(Error::refused("these columns are not those of a forest"));
        }
        let forest = self.results.forest.take();
        Ok((forest.ok_or_else(|| Error::input(path, "this result holds no forest to cut"))?, self))
    }
}

/// How to cut a result again. Its own method is the default.
pub fn method_for(
    provenance: &Provenance,
    path: &Path,
    settings: &Settings,
    progress: &dyn Progress,
) -> Result<(Clustering, ClusterSettings)> {
    let refuse = |cause: Message| Error::input(path, cause);
    let asked = settings.cluster.clone().unwrap_or_default();
    let own = saved_settings(provenance).cluster.unwrap_or_default();
    let own_cuts = own.cut_values();
    let earlier = Settings {
        cluster: Some(ClusterSettings { keep_names: None, ..own }),
        ..Settings::default()
    };
    let mut task = earlier.merged(given(&asked)?)?.cluster.unwrap_or_default();
    // Numbers that were kept from an earlier result cannot be found from the tree.
    let has_kept_names = provenance.summary["next_cluster"].is_i64();
    if has_kept_names && task.keep_names.is_none() && task.method() != Method::Seeds {
        match is_result(path) && task.cut_values().iter().any(|it| own_cuts.contains(it)) {
            true => task.keep_names = Some(path.into()),
            false => progress.say(
                "the clusters get new numbers".give("keep_names", ()).when("to keep the result's"),
            ),
        }
    }
    if task.method() == Method::Dbscan {
        let advice = Dbscan::needs_points().text.give("method", "single").and("height", ());
        return Err(refuse(advice.when("to cut its tree").give("method", "hdbscan")));
    }
    if asked.named_method().is_none() && task.method() != Method::Hdbscan {
        // The result's own cut is left behind once another method is named.
        let advise = |cause: Message| Error::Usage(cause.text.give("method", "hdbscan"));
        task.check_need_no_density().map_err(advise)?;
    }
    let sets_aside = saved_settings(provenance).input.options.min_present.is_some();
    let clustering = task.resolve()?.of_linked_if(sets_aside);

    let made_with = provenance.summary["min_samples"].as_u64().unwrap_or(1);
    let made_so = format!("this tree was made with {made_with} minimum samples");
    let (points, earlier) = (settings.points.clone().unwrap_or_default(), provenance.measure());
    let is_as_given = |made: Measure| {
        points.metric.is_none_or(|it| it == made.metric)
            && points.unit.is_none_or(|it| it == made.unit.unwrap_or(Unit::Radians))
            && (points.sides.is_empty() || points.measure().sides == made.sides)
    };
    if points.name_a_distance() && !earlier.is_some_and(is_as_given) {
        return Err(refuse(
            "its tree was made under another metric, unit or box; give the points instead".into(),
        ));
    }
    match clustering {
        Clustering::Hdbscan(_) if asked.min_samples.is_some_and(|samples| samples != made_with) => {
            return Err(refuse(
                format!("{made_so}; for another number, give the points instead").into(),
            ));
        }
        Clustering::Hdbscan(it) if it.min_samples != made_with => {
            progress.say(format!("{made_so}, and keeps them"))
        }
        _ if clustering.as_cut().is_some()
            && made_with > 1
            && task.method() != Method::Seeds
            && task.method != Some(Method::Single) =>
        {
            let cause =
                format!("{made_so}, so its weights are mutual reachabilities, not distances");
            return Err(refuse(cause.give("method", "single").when("to cut it all the same")));
        }
        _ => {}
    }
    Ok((clustering, task))
}
