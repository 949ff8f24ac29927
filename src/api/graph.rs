//! What an engine does with a graph.

use std::sync::Arc;

use mst_cluster_partition::MAX_PARTS;

use super::{Engine, Load};
use crate::color::{self, ColorOptions, ColorProblem, Coloring};
use crate::device::{Device, DeviceEdges, EdgeView};
use crate::engine::{Demand, Partitioner, Request, Run, Splitting, needs_a_device, timed};
use crate::model::{Forest, Goal, Graph, Partition, Records};
use crate::mst::{self, Footprint, Holding};
use crate::{Error, Result, memory};

/// A graph on an engine. If it has to be split, that is done once for all the calls that it suits.
pub struct LoadedGraph<'a> {
    engine: &'a Engine,
    graph: Graph<'a>,
    splitting: Splitting,
}

impl<'a, 'b: 'a> Load<'a> for Graph<'b> {
    type Loaded = LoadedGraph<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedGraph<'a>> {
        memory::ensure_fits("the vertices", 24 * u128::from(self.vertex_count()))
            .map_err(Error::out_of_memory)?;
        Ok(LoadedGraph { engine, graph: self.clone(), splitting: Splitting::default() })
    }
}

impl<'a> LoadedGraph<'a> {
    /// The spanning forest of least weight. Ties go to the earlier edge.
    pub fn minimum_spanning_forest(&self) -> Result<SpanningForest<'a>> {
        self.spanning_forest(Goal::Minimum)
    }

    /// The spanning forest of least or greatest weight.
    pub fn spanning_forest(&self, goal: Goal) -> Result<SpanningForest<'a>> {
        Ok(self.forest_of(Holding::Whole, goal)?.expect("the only process leads"))
    }

    /// None in a process that does not lead, unless the graph is its own.
    pub(crate) fn forest_of(
        &self,
        holding: Holding,
        goal: Goal,
    ) -> Result<Option<SpanningForest<'a>>> {
        // The ids of shards are records already.
        let records = if let Holding::Shard { .. } = holding {
            Records::All.into()
        } else {
            self.graph.records.clone()
        };
        self.solve(Footprint::demand(EdgeView::of(&self.graph.edges)), |run| {
            let edges =
                mst::spanning_forest(&self.graph.edges, holding, goal, &self.splitting, run)?;
            let worker = run.team.device().clone();
            Ok(edges.map(|edges| SpanningForest {
                engine: self.engine,
                records,
                goal,
                edge_count: edges.len(),
                found: Some((edges, worker)),
            }))
        })
    }

    /// Finds a colouring, with an [`Effort`](crate::Effort), a [`ColorProblem`] or [`ColorOptions`].
    pub fn color(&self, options: impl Into<ColorOptions>) -> Result<Coloring> {
        Ok(self.colors_of(false, &options.into())?.expect("the only process leads"))
    }

    /// It may be none in a process that does not lead.
    pub(crate) fn colors_of(
        &self,
        is_shard: bool,
        options: &ColorOptions,
    ) -> Result<Option<Coloring>> {
        options.check()?;
        let (graph, problem) = (&self.graph, options.problem());
        let demand = color::footprint::Footprint::whole(
            problem.shape_of(graph)?,
            graph.edge_count(),
            problem,
        )
        .demand();
        // More GPUs would not help a job that only one can work on.
        let demand = if options.take_several_workers() {
            demand
        } else {
            Demand { bytes: demand.least, ..demand }
        };
        self.solve(demand, |run| color::color(graph, options, is_shard, &self.splitting, run))
    }

    /// Splits the vertices into `count` parts that need equal memory and have few edges between them.
    pub fn partition(&self, count: u32) -> Result<Partition> {
        let (graph, splitting) = (&*self.graph.edges, &self.splitting);
        let request = Request {
            graph,
            count,
            cost: Footprint::demand(EdgeView::of(graph)).cost,
            may_be_rough: false,
        };
        let is_by_metis = !splitting.is_given && splitting.partitioner != Some(Partitioner::Range);
        let (parts, _) = match is_by_metis && count <= MAX_PARTS && needs_a_device(graph, count) {
            true => self.engine.run(
                |_| true,
                |run| splitting.make(request, false, Some(run.team), run.statistics, run.progress),
            ),
            false => self.engine.record(|statistics, progress| {
                splitting.make(request, false, None, statistics, progress)
            }),
        }?;
        if !splitting.is_given {
            splitting.latest.take();
        }
        Ok(Arc::unwrap_or_clone(parts).into_partition(graph.vertex_count()))
    }

    /// Splits into `count` parts, and in this way. `None` leaves the choice to the engine.
    pub fn split_into(self, count: Option<u32>, partitioner: Option<Partitioner>) -> Self {
        Self { splitting: Splitting { count, partitioner, ..Splitting::default() }, ..self }
    }

    /// Works on these parts.
    pub fn split_by(self, partition: Partition) -> Result<Self> {
        let vertices = self.graph.vertex_count();
        if !(1..=MAX_PARTS).contains(&partition.count) || !partition.fits(vertices) {
            return Err(Error::refused(format!(
                "this is no partition of {vertices} vertices into at most {MAX_PARTS} parts"
            )));
        }
        Ok(Self { splitting: Splitting::given(partition), ..self })
    }

    /// The parts that were last worked on, if the vertices were partitioned.
    pub fn into_partition(self) -> Option<Partition> {
        Some(
            Arc::unwrap_or_clone(self.splitting.latest.into_inner()?)
                .into_partition(self.graph.vertex_count()),
        )
    }

    fn solve<T>(&self, demand: Demand, work: impl FnOnce(&mut Run) -> Result<T>) -> Result<T> {
        if let Some(count) = self.splitting.count.filter(|count| !(1..=MAX_PARTS).contains(count)) {
            return Err(Error::refused(format!(
                "there must be from 1 to {MAX_PARTS} parts, not {count}"
            )));
        }
        self.engine.run(
            |team| demand.fits(team),
            |run| run.team.require(demand.least.min(demand.bytes)).and_then(|()| work(run)),
        )
    }
}

/// A forest that has been found. It stays on its device, if that had room, until it is asked for.
pub struct SpanningForest<'a> {
    engine: &'a Engine,
    records: Arc<Records>,
    goal: Goal,
    edge_count: usize,
    /// The edges, and the device that finds their components.
    found: Option<(DeviceEdges, Device)>,
}

impl Drop for SpanningForest<'_> {
    fn drop(&mut self) {
        let _callers = self.engine.callers_context();
        self.found.take();
    }
}

impl SpanningForest<'_> {
    /// The number of its edges.
    pub fn edge_count(&self) -> usize {
        self.edge_count
    }

    /// Its edges and components, in host memory.
    pub fn into_host(mut self) -> Result<Forest> {
        let (edges, worker) = self.found.take().expect("it is taken once");
        let _callers = self.engine.callers_context();
        let columns = || {
            let mut forest = mst::into_forest(edges, self.goal, &{ worker })?;
            self.records.look_up(&mut forest.records);
            Ok(forest)
        };
        self.engine.record(|statistics, _| timed(&mut statistics.seconds.extract, columns))
    }
}

impl Graph<'_> {
    /// Checks, with code that no solver shares, that this is exactly the graph's forest.
    pub fn verify_forest(&self, forest: &Forest) -> Result<()> {
        mst::verify::check(self, forest, forest.goal).map_err(Error::Verification)
    }

    /// Checks that no two neighbours have one colour.
    pub fn verify_colors(&self, colors: &[u32]) -> Result<()> {
        self.verify_colors_for(ColorProblem::Vertices, colors)
    }

    /// Checks that no two vertices, columns or rows that conflict have one colour.
    pub fn verify_colors_for(&self, problem: ColorProblem, colors: &[u32]) -> Result<()> {
        color::verify::check(self, problem, colors).map_err(Error::Verification)
    }
}
