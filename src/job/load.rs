//! A job's second step: choosing its devices, and loading its input onto them.

use serde_json::json;

use super::input::{Content, Input};
use super::opening::{Opening, is_small_graph, is_small_set};
use super::origin::Origin;
use super::state::Job;
use crate::api::{PointSet, PointSource, common_gpu};
use crate::config::Task;
use crate::device::ARRAYS;
use crate::engine::MULTILEVEL;
use crate::io::source::Fingerprint;
use crate::io::{self, Wanted};
use crate::message::Advise;
use crate::mst::FILTERS;
use crate::points::{SparseDistances, check_sparse_distances};
use crate::stream::EdgeStream;
use crate::{
    Dbscan, Devices, Engine, Error, Forest, Graph, Labels, LoadedGraph, Metric, Partition, Result,
};

#[allow(clippy::large_enum_variant, reason = "a job has only one")]
pub enum Loaded<'e, 'p> {
    Graph(LoadedGraph<'e>),
    /// With the open file, if the forest is to be checked against it.
    Shard(LoadedGraph<'e>, Option<Box<EdgeStream>>),
    /// A graph of the known distances between points, and the graph whose forest is theirs, which for
    /// HDBSCAN has their core distances.
    Distances(Graph<'e>, LoadedGraph<'e>, Option<Vec<f64>>),
    Points(PointSet<'p>),
    /// Those of an [`Index`](super::Index).
    KeptPoints(&'e PointSet<'p>),
    /// That of an earlier result until it is cut, with any core distances and the vertices' names.
    Forest(Option<Forest>, Option<Vec<f64>>, Labels),
}

impl Job<'_> {
    pub(super) fn opening(&self, origin: Option<&Origin>) -> Opening {
        let (mut builder, is_large) =
            (self.spec.engine.clone(), origin.is_some_and(Origin::is_large));
        builder.selector.expects_large_input = is_large;
        if is_large && matches!(self.spec.wanted, Wanted::Graph(_)) {
            builder.selector.modules.extend([ARRAYS, MULTILEVEL, FILTERS]);
        }
        let opening = Opening::new(builder);
        // A small graph is partitioned without a device.
        if matches!(self.spec.tasks[..], [Task::Partition])
            && !is_large
            && self.settings.devices.gpus.is_none()
        {
            opening.defer();
        }
        opening
    }

    /// Unless devices are named, arrays are solved where they are, and small inputs on the CPU.
    pub(super) fn engine_for<'e>(
        &self,
        input: &Input,
        queries: Option<&PointSource>,
        opening: &'e Opening,
    ) -> Result<&'e Engine> {
        let (arrays, query_count) =
            (input.content.device_arrays(), queries.map_or(0, |it| it.shape()[0]));
        let is_small = match &input.content {
            Content::Graph(graph) => is_small_graph(graph.vertex_count(), graph.edge_count()),
            Content::Points(points) => {
                is_small_set(points.shape()[0] + query_count, points.shape()[1])
            }
            _ => false,
        };
        if let Content::Forest(..) = input.content {
            opening.defer();
        } else if !arrays.is_empty() {
            opening.prefer(Devices::of(common_gpu(arrays)?));
        } else if is_small {
            opening.prefer(Devices::cpu());
        }
        let engine = opening.engine()?;
        if let Content::Graph(_) | Content::Points(_) = input.content {
            let Fingerprint { size, checksum, .. } = &input.source.fingerprint;
            self.agree("inputs", || json!({ "size": size, "checksum": checksum }))?;
        }
        Ok(engine)
    }

    pub(super) fn load<'e, 'p: 'e>(
        &self,
        engine: &'e Engine,
        content: Content<'p>,
        origin: Option<&Origin>,
    ) -> Result<Loaded<'e, 'p>> {
        Ok(match (content, self.spec.wanted) {
            (Content::Forest(forest, cores, labels), _) => {
                Loaded::Forest(Some(forest), cores, labels)
            }
            (Content::Shard(shard, stream), _) => Loaded::Shard(engine.load(&shard)?, stream),
            (Content::Graph(graph), Wanted::Points(Some(Metric::Precomputed))) => {
                self.load_distances(engine, graph)?
            }
            (Content::Points(points), Wanted::Points(_) | Wanted::Either) => {
                Loaded::Points(self.load_points(|| PointSet::new(engine, points), origin)?)
            }
            (Content::PointShard(shard), _) => {
                Loaded::Points(self.load_points(|| shard.load(engine), origin)?)
            }
            (Content::Points(_), _) | (Content::Graph(_), Wanted::Points(_)) => {
                return Err(Error::usage("points take a [points] table, and a graph takes none"));
            }
            _ if self.spec.is_dbscan() => return Err(Error::Refused(Dbscan::needs_points())),
            (Content::Graph(graph), _) => Loaded::Graph(self.split(engine.load(&graph)?)?),
            (Content::DeviceEdges(edges), _) => Loaded::Graph(self.split(engine.load(&edges)?)?),
        })
    }

    pub(super) fn load_points<'p>(
        &self,
        load: impl FnOnce() -> Result<PointSet<'p>>,
        origin: Option<&Origin>,
    ) -> Result<PointSet<'p>> {
        self.settings.check_for_points()?;
        let blame_file = |error| match (error, origin.and_then(Origin::path)) {
            (Error::Refused(cause), Some(path)) => Error::input(path, cause),
            (error, _) => error,
        };
        let mut points = load().map_err(blame_file)?;
        points.first_neighbours = self.settings.points.as_ref().and_then(|it| it.k);
        Ok(points)
    }

    fn load_distances<'e, 'p>(
        &self,
        engine: &'e Engine,
        graph: Graph<'e>,
    ) -> Result<Loaded<'e, 'p>> {
        check_sparse_distances(&graph)?;
        // Few matrices have enough of each point's distances for DBSCAN to keep their core distances.
        let min_samples = self.spec.min_samples().filter(|_| !self.spec.is_dbscan());
        let reachability = |it| SparseDistances::new(&graph).reachability(it as usize);
        let (reachability, cores) = min_samples.map(reachability).transpose()?.unzip();
        let loaded = engine.load(reachability.as_ref().unwrap_or(&graph))?;
        Ok(Loaded::Distances(graph, loaded, cores))
    }

    fn split<'e>(&self, graph: LoadedGraph<'e>) -> Result<LoadedGraph<'e>> {
        let devices = &self.settings.devices;
        let Some(path) = &devices.partition_file else {
            return Ok(graph.split_into(devices.parts, devices.partitioner));
        };
        let host = graph.on_host()?;
        let Partition { count, part } =
            io::partition::read(path, host.labels(), host.vertex_count(), &*self.progress)?;
        if devices.parts.is_some_and(|parts| parts < count) {
            return Err(Error::input(
                path,
                format!("it has {count} parts").advise("raise", "parts"),
            ));
        }
        graph.split_by(Partition { count: devices.parts.unwrap_or(count), part })
    }
}
