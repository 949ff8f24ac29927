//! Writing a graph or a point set, read or generated, as a file.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};

use super::origin::Origin;
use crate::config::InputSettings;
use crate::engine::timed;
use crate::io::{Data, Wanted, graph, guard, points};
use crate::{Format, Goal, Progress, Result};

/// Returns the summary.
pub fn write(
    input: &InputSettings,
    output: &Path,
    may_replace: bool,
    progress: &dyn Progress,
) -> Result<Value> {
    let (start, is_points) =
        (Instant::now(), input.generate.as_ref().is_some_and(|it| it.makes_points()));
    let format =
        if is_points { points::format_of_output(output) } else { Format::of_output(output) }?;
    let origin = Origin::locate(input, progress)?;
    let destination = guard::destination(output, origin.path())?;
    let destination = if may_replace { destination } else { destination.only_new()? };
    let wanted = if is_points { Wanted::Points(None) } else { Wanted::Graph(Some(Goal::Minimum)) };
    let (mut read, mut write) = (0.0, 0.0);
    let input = timed(&mut read, || origin.read(wanted, progress))?;
    let mut summary = timed(&mut write, || {
        match &input.data {
        Data::Graph(it) => graph::write(it, &input.fingerprint, format, &destination, progress)
            .map(|()| json!({ "read_as": input.read_as, "vertices": it.vertex_count(), "edges": it.edge_count() })),
        Data::Points(it) => points::write(&it.array, format, &destination, progress)
            .map(|()| json!({ "read_as": input.read_as, "vertices": it.count() })),
    }
    })?;
    summary["seconds"] =
        json!({ "read": read, "write": write, "total": start.elapsed().as_secs_f64() });
    Ok(summary)
}
