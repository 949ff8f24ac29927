//! What a job is given, and what it has once that is read.

use super::Saved;
use crate::api::{
    EdgeArrays, GraphShard, PointArrays, PointShard, PointSource, coordinates_on_host,
};
use crate::config::Spec;
use crate::device::{ForeignArray, NumberKind};
use crate::io::result::Provenance;
use crate::io::source::Fingerprint;
use crate::io::{self, Data};
use crate::stream::EdgeStream;
use crate::{
    Error, Forest, Graph, Labels, Metric, Progress, ReadOptions, Result, with_coordinates,
};

/// The summary's `read_as`.
pub const ON_DEVICE: &str = "arrays on their device";

/// The input of a job in this process.
pub enum Given<'a> {
    /// The one that the settings name.
    Named,
    /// A graph or points, and the summary's `read_as`.
    Data(Data<'a>, String),
    /// A graph on a device, where the results stay.
    DeviceEdges(EdgeArrays<'a>),
    /// Points, one a row.
    Rows {
        /// Their coordinates.
        rows: ForeignArray<'a>,
        /// Whether the results stay on their device.
        has_place: bool,
    },
    /// A result to cut again.
    Saved(Box<Saved>),
    /// The same for a forest on a device.
    DeviceForest(EdgeArrays<'a>, Box<Provenance>),
}

impl Given<'_> {
    pub(super) fn earlier(&self) -> Option<&Provenance> {
        match self {
            Self::Saved(saved) => Some(&saved.provenance),
            Self::DeviceForest(_, provenance) => Some(provenance),
            _ => None,
        }
    }
}

pub enum Content<'a> {
    Graph(Graph<'a>),
    /// With the open file, if the forest is to be checked against it.
    Shard(GraphShard, Option<Box<EdgeStream>>),
    DeviceEdges(EdgeArrays<'a>),
    Points(PointSource<'a>),
    PointShard(PointShard<'a>),
    /// That of an earlier result, with any core distances and the vertices' names.
    Forest(Forest, Option<Vec<f64>>, Labels),
}

impl<'a> Content<'a> {
    pub fn of(data: Data<'a>, spec: &Spec) -> Self {
        match data.measured(&spec.measure) {
            Data::Graph(graph) => Self::Graph(graph),
            Data::Points(points) => Self::Points(PointSource::OnHost(points)),
        }
    }

    pub fn into_queries(self) -> Result<PointSource<'a>> {
        match self {
            Self::Points(points) => Ok(points),
            _ => Err(Error::refused("the queries are points, one a row")),
        }
    }

    /// A caller's arrays, if that is what it is.
    pub fn device_arrays(&self) -> Vec<ForeignArray<'a>> {
        match self {
            Self::DeviceEdges(edges) => edges.ends.into_iter().chain(edges.weights).collect(),
            Self::Points(PointSource::Arrays(points)) => vec![points.rows],
            _ => Vec::new(),
        }
    }
}

pub struct Input<'a> {
    pub content: Content<'a>,
    pub source: Source,
}

/// Where an input came from.
pub struct Source {
    pub read_as: String,
    pub fingerprint: Fingerprint,
    /// What this process read of a file.
    pub bytes_read: u64,
    /// That of the result which is cut again.
    pub earlier: Option<Provenance>,
    /// Of points that several ranks have read, on rank 0.
    pub names: Option<Labels>,
}

impl<'a> Input<'a> {
    pub fn new(
        content: Content<'a>,
        read_as: String,
        fingerprint: Fingerprint,
        bytes_read: u64,
    ) -> Self {
        Self {
            content,
            source: Source { read_as, fingerprint, bytes_read, earlier: None, names: None },
        }
    }

    pub fn in_memory(content: Content<'a>, read_as: impl Into<String>) -> Self {
        Self::new(content, read_as.into(), Fingerprint::of_arrays(), 0)
    }

    /// A bare array is used where it lies, unless the meaning of its values has to be settled.
    pub fn of_rows(
        points: PointArrays<'a>,
        has_place: bool,
        options: &ReadOptions,
        spec: &Spec,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let PointArrays { rows, metric, .. } = points;
        let are_bytes = rows.number() == (NumberKind::Unsigned, 1);
        let ReadOptions { missing, min_present, packed_bits, .. } = options;
        if missing.is_empty()
            && min_present.is_none()
            && let Some(bits) = points.as_bits(*packed_bits == Some(true))?
        {
            let read_as =
                if *packed_bits == Some(true) { "arrays; each byte is 8 bits" } else { "arrays" };
            return Ok(Self::in_memory(Content::of(Data::Points(bits), spec), read_as));
        }
        let is_explained = !missing.is_empty() || min_present.is_some() || packed_bits.is_some();
        if is_explained || metric == Some(Metric::Jaccard) && points.largest()? > 1.0 {
            let values =
                with_coordinates!(coordinates_on_host(rows)?, all => all.into_owned().into());
            let read = io::read_array(
                (values, points.dimensions()),
                are_bytes,
                options,
                metric,
                progress,
            )?;
            return Ok(Self::in_memory(Content::of(read.data, spec), read.read_as));
        }
        Ok(match has_place {
            true => Self::in_memory(Content::Points(PointSource::Arrays(points)), ON_DEVICE),
            false => {
                Self::in_memory(Content::Points(PointSource::OnHost(points.on_host()?)), "arrays")
            }
        })
    }

    pub fn of(input: io::Input<'a>, spec: &Spec, bytes_read: u64) -> Self {
        Self::new(Content::of(input.data, spec), input.read_as, input.fingerprint, bytes_read)
    }

    pub fn named(mut self, names: Option<Labels>) -> Self {
        self.source.names = names;
        self
    }

    pub fn after(mut self, earlier: Provenance) -> Self {
        self.source.earlier = Some(earlier);
        self
    }
}
