//! Running the independent checks, on fresh results or saved ones.

use std::path::Path;

use super::InputSettings;
use super::input::Origin;
use super::summary::to_json;
use crate::io::result::{self, Results};
use crate::model::{Goal, InputGraph, Total};
use crate::progress::{Amount, Progress};
use crate::{Error, Result, color, mst};

/// Returns the names of what was checked.
pub(super) fn graph_results(
    input: &InputGraph,
    results: &Results,
    goal: Goal,
    progress: &dyn Progress,
) -> Result<Vec<&'static str>> {
    progress.begin("Verifying", Amount::Unknown);
    if results.labels != input.labels {
        return Err(Error::Verification("the vertex names are not the input's".into()));
    }
    let mut checked = Vec::new();
    if let Some(forest) = &results.forest {
        mst::verify::check(input, forest, goal).map_err(Error::Verification)?;
        checked.push("forest");
    }
    if let Some(colors) = &results.colors {
        color::verify::check(input, colors).map_err(Error::Verification)?;
        checked.push("coloring");
    }
    if let Some(partition) = &results.partition {
        let (given, vertices) = (partition.part.len(), input.graph.vertex_count());
        if given != vertices as usize {
            return Err(Error::Verification(format!(
                "there are {given} part numbers for {vertices} vertices"
            )));
        }
        checked.push("partition");
    }
    match checked.is_empty() {
        true => Err(Error::Verification("the file holds no result".into())),
        false => Ok(checked),
    }
}

/// Checks a saved result against `input`, and returns the names of what was checked.
pub fn verify_saved(
    path: &Path,
    input: InputSettings,
    progress: &dyn Progress,
) -> Result<Vec<&'static str>> {
    let (saved, provenance) = result::read(path)?;
    // The input is read as it was then, unless told otherwise.
    let as_then =
        serde_json::from_value::<InputSettings>(provenance.configuration["input"].clone());
    let input = as_then.unwrap_or_default().overridden_by(input);
    let (graph, fingerprint) = Origin::locate(&input, progress)?.read_graph(&input, progress)?;
    if fingerprint.checksum != provenance.input.checksum {
        progress.notice(&format!(
            "{} is not byte for byte the input of this result ({})",
            fingerprint.name, provenance.input.name
        ));
    }
    let maximum = provenance.configuration["mst"]["maximum"] == true;
    let checked = graph_results(&graph, &saved, super::MstSettings { maximum }.goal(), progress)?;
    let actual = to_json(&super::Summary {
        total_weight: saved.forest.as_ref().map(|forest| Total::of(&forest.weights)),
        colors: saved.colors.as_ref().map(|colors| color::class_sizes(colors).len() as u64),
        ..Default::default()
    });
    for key in ["total_weight", "colors"] {
        let (stated, actual) = (&provenance.summary[key], &actual[key]);
        if stated != actual {
            return Err(Error::Verification(format!(
                "the summary gives {key} as {stated}, and the datasets as {actual}"
            )));
        }
    }
    Ok(checked)
}
