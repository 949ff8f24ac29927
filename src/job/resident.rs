//! A job on arrays that are on a GPU already. Its results stay there.

use std::sync::Arc;
use std::time::Instant;

use super::summary::to_json;
use super::{Summary, saved};
use crate::api::{Datasets, ForeignEdges, OfEdges, OfPoints};
use crate::config::Settings;
use crate::device::{DeviceArray, ForeignArray};
use crate::io::result::Provenance;
use crate::io::source::Fingerprint;
use crate::{Clustering, Devices, Effort, Engine, Error, Goal, Metric, Progress, Result};

/// A job's input, all on one device.
#[derive(Clone, Copy)]
pub enum Foreign<'a> {
    /// A graph.
    Edges(ForeignEdges<'a>),
    /// The forest of an earlier job, to cut again.
    Forest(ForeignEdges<'a>, &'a Provenance),
    /// Points, and any queries.
    Points(ForeignArray<'a>, Option<ForeignArray<'a>>),
}

impl Foreign<'_> {
    fn gpu(&self) -> Result<Option<usize>> {
        let (first, others) = match *self {
            Self::Edges(ForeignEdges { ends: [u, v], weights, .. })
            | Self::Forest(ForeignEdges { ends: [u, v], weights, .. }, _) => {
                (u, [Some(v), weights])
            }
            Self::Points(points, queries) => (points, [queries, None]),
        };
        match others.iter().flatten().all(|other| other.gpu() == first.gpu()) {
            true => Ok(first.gpu()),
            false => Err(Error::refused("the arrays are on different devices; move them to one")),
        }
    }
}

fn devices_of(gpu: Option<usize>) -> Devices {
    gpu.map_or(Devices::cpu(), |ordinal| Devices::gpus([ordinal]))
}

/// None if the job needs its input on the host, or does not fit the device.
pub fn solve_in_place(
    settings: &Settings,
    input: Foreign,
    progress: Arc<dyn Progress>,
) -> Result<Option<(Datasets, Provenance)>> {
    let (start, task, devices) =
        (Instant::now(), settings.resolve(progress.clone())?, devices_of(input.gpu()?));
    let is_plain = [&Devices::Automatic, &devices].contains(&&task.engine.selector.devices)
        && !(settings.run.verify || settings.run.output.is_some() || settings.devices.name_parts())
        && task.tables.len() == 1
        && task.approximate.is_none()
        && task.clustering != Some(Clustering::MstKnn)
        && task.measure.metric != Metric::Precomputed;
    if !is_plain {
        return Ok(None);
    }
    let (engine, mut summary) =
        (task.engine.clone().devices(devices).build_unopened(), Summary::default());
    let wants_linkage = !settings.run.only_labels;
    let found = match (input, task.clustering, &task.colors) {
        (Foreign::Forest(edges, earlier), Some(_), _) => {
            let clustering =
                saved::method_for(earlier, "the result".as_ref(), settings, &*progress)?.0;
            let goal = earlier.goal();
            engine.solve_edges(
                edges,
                OfEdges::Clusters { clustering, goal, is_forest: true, wants_linkage },
            )
        }
        (Foreign::Edges(edges), Some(clustering), _) => {
            let goal = Goal::Minimum;
            engine.solve_edges(
                edges,
                OfEdges::Clusters { clustering, goal, is_forest: false, wants_linkage },
            )
        }
        (Foreign::Edges(edges), _, Some(options)) if options.effort() != Effort::Best => {
            engine.solve_edges(edges, OfEdges::Colors(options))
        }
        (Foreign::Edges(edges), ..) if let Some(goal) = task.forest => {
            summary.edges = Some(edges.ends[0].len() as u64);
            engine.solve_edges(edges, OfEdges::Forest(goal))
        }
        (Foreign::Points(points, queries), clustering, _) => {
            settings.check_for_points(&task)?;
            summary.note_measure(&task.measure);
            summary.dimensions = Some(points.shape()[1]);
            let asked = match (task.neighbours, clustering) {
                (Some(k), _) => OfPoints::Neighbours { k, queries },
                (_, Some(clustering)) => OfPoints::Clusters { clustering, wants_linkage },
                _ => OfPoints::Tree { first_neighbours: task.first_neighbours },
            };
            engine.solve_points(points, &task.measure, asked)
        }
        _ => Ok(None),
    };
    let Some(found) = found? else { return Ok(None) };
    (summary.read_as, summary.vertices) = ("arrays on their device".into(), found.vertices);
    found.forest_edges.into_iter().for_each(|edges| summary.note_forest_size(edges));
    summary.statistics = engine.take_statistics()?;
    summary.statistics.seconds.total = start.elapsed().as_secs_f64();
    let provenance = Provenance {
        version: String::new(),
        configuration: to_json(settings),
        summary: summary.to_json(),
        input: Fingerprint::of_arrays(),
        other_inputs: Vec::new(),
    };
    Ok(Some((found.datasets, provenance)))
}

/// A copy on this GPU, or on the host. The array is on the host, or on the GPU that it leaves.
pub fn copy_to(array: ForeignArray, gpu: Option<usize>) -> Result<DeviceArray> {
    let engine = Engine::builder().devices(devices_of(array.gpu().or(gpu))).build_unopened();
    engine.copy_of(array, gpu.is_none())
}
