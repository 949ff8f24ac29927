//! From a file to the graph or the points that it holds.

use std::path::Path;

use super::graph::Reader;
use super::options::ReadOptions;
use super::source::{Fingerprint, Source};
use super::wanted::Wanted;
use super::{detect, folder, foreign, graph, points};
use crate::Result;
use crate::model::{Goal, Graph, Labels, Measure, Metric, Points};
use crate::progress::{Progress, Silent};

/// A job's input. A clone shares the arrays.
#[derive(Clone)]
pub enum Data<'a> {
    /// For forests, colours and parts.
    Graph(Graph<'a>),
    /// For trees and neighbours.
    Points(Points<'a>),
}

impl<'a> Data<'a> {
    /// None for a graph.
    pub fn into_points(self) -> Option<Points<'a>> {
        if let Self::Points(points) = self { Some(points) } else { None }
    }

    /// With other names for the vertices or points, one for each.
    pub fn named(self, labels: Labels) -> Result<Self> {
        let count = match &self {
            Self::Graph(graph) => graph.vertex_count(),
            Self::Points(points) => points.count(),
        };
        if labels.count().is_some_and(|names| names != count as usize) {
            return Err(crate::Error::refused(format!("{count} vertices take as many names")));
        }
        Ok(match self {
            Self::Graph(graph) => Self::Graph(Graph { labels: labels.into(), ..graph }),
            Self::Points(points) => Self::Points(Points { labels: labels.into(), ..points }),
        })
    }

    /// With the unit and the box that points are measured in.
    pub(crate) fn measured(self, measure: &Measure) -> Self {
        match self {
            Self::Points(points) => {
                Self::Points(points.in_unit(measure.unit).in_box(&measure.sides))
            }
            graph => graph,
        }
    }

    pub(crate) fn labels(&self) -> &Labels {
        match self {
            Self::Graph(graph) => graph.labels(),
            Self::Points(points) => points.labels(),
        }
    }
}

impl Graph<'static> {
    /// Reads a graph in any format of docs/formats.md, without its self-loops and mirror copies.
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::read_as(path.as_ref(), options, Wanted::Graph(Some(Goal::Minimum)))
    }

    /// Reads a sparse matrix from Matrix Market or `.npz`, as [`Graph::from_matrix`] takes one.
    pub fn read_matrix(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::read_as(path.as_ref(), options, Wanted::Matrix)
    }

    fn read_as(path: &Path, options: &ReadOptions, wanted: Wanted) -> Result<Self> {
        match read(path, options, wanted, &Silent)?.data {
            Data::Graph(graph) => Ok(graph),
            Data::Points(_) => unreachable!("a graph was wanted"),
        }
    }
}

impl Points<'static> {
    /// Reads points in any format of docs/formats.md. `metric` is as for [`Points::new`].
    pub fn read(
        path: impl AsRef<Path>,
        options: &ReadOptions,
        metric: Option<Metric>,
    ) -> Result<Self> {
        let data = read(path.as_ref(), options, Wanted::Points(metric), &Silent)?.data;
        let cause = "pairs with their distances are a graph; read them with `Graph::read`";
        data.into_points().ok_or_else(|| crate::Error::input(path.as_ref(), cause))
    }
}

pub struct Input<'a> {
    pub data: Data<'a>,
    /// The format, and the role of each column.
    pub read_as: String,
    pub fingerprint: Fingerprint,
}

pub fn read(
    path: &Path,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<Input<'static>> {
    let read = Source::open_within(path, None, progress).and_then(|source| {
        source.finish(progress, |source| read_source(source, options, wanted, progress))
    });
    read.map_err(|error| foreign::explain(path, options, error))
}

pub fn read_source(
    source: &Source,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<Input<'static>> {
    std::thread::scope(|scope| {
        let fingerprint = scope.spawn(|| source.fingerprint());
        let (data, read_as) = parse(source, options, wanted, progress)?;
        Ok(Input {
            data,
            read_as: read_as + &folder::describe(source),
            fingerprint: fingerprint.join().expect("hashing does not panic"),
        })
    })
}

fn parse(
    source: &Source,
    options: &ReadOptions,
    wanted: Wanted,
    progress: &dyn Progress,
) -> Result<(Data<'static>, String)> {
    let format = detect::format_of(source, options)?;
    let as_graph = |goal| {
        Reader { source, format, options, goal, progress }
            .read_whole()
            .map(|(graph, how)| (Data::Graph(graph), how))
    };
    match wanted {
        // Weights tell opposite arcs apart, so every job has the same edges if they can be read.
        Wanted::Graph(None) => as_graph(Some(Goal::Minimum)).or_else(|_| as_graph(None)),
        Wanted::Graph(goal) => as_graph(goal),
        Wanted::Matrix => {
            let reader = Reader { source, format, options, goal: None, progress };
            reader.read_matrix().map(|(matrix, how)| (Data::Graph(matrix), how))
        }
        Wanted::Either if graph::is_plainly_one(source, format, options, progress)? => {
            as_graph(Some(Goal::Minimum))
        }
        _ if wanted.takes_pairs() && options.mean_graph() == Some(true) => {
            as_graph(Some(Goal::Minimum))
        }
        _ => points::read(source, format, options, wanted, progress)
            .map(|(points, how)| (Data::Points(points), how)),
    }
}
