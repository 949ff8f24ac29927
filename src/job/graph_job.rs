//! The tasks on a graph, from one read and one partition.

use super::run::Job;
use super::summary::timed;
use super::{Summary, check, clusters, coloring, forest, splitting};
use crate::engine::Team;
use crate::io::result::Results;
use crate::model::{Forest, Graph, InputGraph, Partition};
use crate::progress::Progress;
use crate::{Error, Result, color};

/// What each task works with.
pub struct Work<'a> {
    pub graph: &'a Graph,
    pub partition: Option<&'a Partition>,
    pub team: &'a mut Team,
    pub repeat: Option<u32>,
    pub summary: &'a mut Summary,
    pub progress: &'a dyn Progress,
}

/// Returns nothing in a process that does not lead, or if no one wants more than the summary.
pub fn solve(job: &mut Job, input: InputGraph, team: Option<Team>) -> Result<Option<Results>> {
    let (settings, progress, graph) = (job.settings, job.progress, &input.graph);
    job.summary.vertices = graph.vertex_count();
    job.summary.edges = Some(graph.edge_count() as u64);
    let demand = match (&settings.mst, &settings.color) {
        (_, None) => forest::demand(graph),
        (None, Some(_)) => coloring::demand(graph),
        (Some(_), Some(_)) => forest::demand(graph).most(coloring::demand(graph)),
    };

    let Some(mut team) = team else {
        let partition = splitting::as_asked(
            &input,
            demand.cost,
            &settings.devices,
            &mut job.summary,
            progress,
        )?;
        return verified(
            job,
            &input,
            Results { partition: Some(partition), ..Results::new(input.labels.clone()) },
        )
        .map(Some);
    };
    if !demand.fits(&team) {
        team = job.hiring.larger_team(team)?;
    }
    let partition =
        splitting::plan(&input, demand, &team, &settings.devices, &mut job.summary, progress)?;
    let (summary, repeat) = (&mut job.summary, settings.run.repeat);
    let mut work =
        Work { graph, partition: partition.as_ref(), team: &mut team, repeat, summary, progress };
    let chosen =
        settings.mst.as_ref().map(|task| forest::solve(&mut work, task.goal())).transpose()?;
    let colors =
        settings.color.as_ref().map(|task| coloring::solve(&mut work, task)).transpose()?;
    if let Some(colors) = &colors {
        timed(&mut job.summary.seconds.verify, || color::verify::check(&input, colors))
            .map_err(Error::Verification)?;
        job.summary.verified = chosen.is_none();
    }
    if !job.dismiss(team)? {
        return Ok(None);
    }

    let seconds = &mut job.summary.seconds;
    let forest = timed(&mut seconds.write, || chosen.map(|chosen| Forest::of(&input, &chosen)));
    let mut results = Results { forest, colors, partition, ..Results::new(input.labels.clone()) };
    if let Some(task) = &settings.cluster {
        clusters::cut_without_points(
            &mut results,
            settings.goal(),
            task,
            &mut job.summary,
            progress,
        )?;
    }
    verified(job, &input, results).map(Some)
}

fn verified(job: &mut Job, input: &InputGraph, results: Results) -> Result<Results> {
    let progress = job.progress;
    job.verify(|claims| check::graph_results(input, &results, claims, progress))?;
    Ok(results)
}
