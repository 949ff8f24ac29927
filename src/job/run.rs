//! Read, solve, verify, write.

use std::path::Path;
use std::time::Instant;

use super::input::Origin;
use super::summary::{timed, to_json};
use super::{Settings, Summary, check, devices, forest};
use crate::io::output::Destination;
use crate::io::result::{self, Provenance, Results};
use crate::model::Forest;
use crate::progress::Progress;
use crate::{Error, Result, mst};

pub fn run(settings: &Settings, progress: &dyn Progress) -> Result<Summary> {
    let start = Instant::now();
    let Some(task) = &settings.mst else {
        return Err(Error::Usage("the config names no task; add an [mst] table".into()));
    };
    let check_output = |input: Option<&Path>| {
        let check = |path| -> Result<_> {
            Ok((result::Format::of(path)?, Destination::check(path, input.as_slice())?))
        };
        settings.run.output.as_deref().map(check).transpose()
    };
    // Before a download, and again with the file that it gave.
    check_output(None)?;
    let origin = Origin::locate(&settings.input, progress)?;
    let output = check_output(origin.path())?;

    let mut summary = Summary { parts: 1, transport: "none", ..Summary::default() };
    // Starting a GPU takes as long as reading a large file.
    let (device, read) = std::thread::scope(|scope| {
        let device = scope.spawn(|| devices::open(&settings.devices, &[mst::MODULE], progress));
        let read =
            timed(&mut summary.seconds.read, || origin.read_graph(&settings.input, progress));
        (device.join().expect("opening a device does not panic"), read)
    });
    let (device, (input, fingerprint)) = (device?, read?);
    summary.vertices = input.graph.vertex_count();
    summary.edges = Some(input.graph.edge_count() as u64);

    let chosen = forest::solve(
        &input.graph,
        task.goal(),
        &device,
        settings.run.repeat,
        &mut summary,
        progress,
    )?;
    summary.devices = vec![device.name()];
    summary.peak_device_bytes = device.budget().peak();

    if output.is_some() || settings.run.verify {
        let forest = timed(&mut summary.seconds.write, || Forest::of(&input, &chosen));
        let results = Results { labels: input.labels.clone(), forest: Some(forest) };
        if settings.run.verify {
            timed(&mut summary.seconds.verify, || {
                check::results(&input, &results, task.goal(), progress)
            })?;
            summary.verified = true;
        }
        if let Some((format, destination)) = output {
            let writing = Instant::now();
            let mut stored = summary.clone();
            let provenance = || {
                stored.seconds.write += writing.elapsed().as_secs_f64();
                stored.seconds.total = start.elapsed().as_secs_f64();
                Provenance {
                    version: env!("CARGO_PKG_VERSION").to_owned(),
                    configuration: to_json(settings),
                    summary: stored.to_json(),
                    input: fingerprint,
                }
            };
            timed(&mut summary.seconds.write, || {
                result::write(&results, provenance, format, &destination, progress)
            })?;
        }
    }
    summary.seconds.total = start.elapsed().as_secs_f64();
    Ok(summary)
}
