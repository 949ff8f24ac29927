//! What an engine does with a graph.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use mst_cluster_partition::MAX_PARTS;
use rayon::prelude::*;

use super::arrays::ImportedEdges;
use super::{EdgeArrays, Engine, Load, SpanningForest};
use crate::color::footprint::Footprint as ColorFootprint;
use crate::color::{self, ColorOptions, ColorProblem, Coloring, DeviceColoring, Effort};
use crate::device::{Device, DeviceEdges, EdgeView};
use crate::engine::{Demand, Partitioner, Request, Run, Splitting, needs_a_device, timed};
use crate::model::{Forest, Goal, Graph, Partition, Records};
use crate::mst::{self, Footprint, Holding};
use crate::{Error, Result, memory};

/// A graph on an engine. If it has to be split, that is done once for all the calls that it suits.
pub struct LoadedGraph<'a> {
    engine: &'a Engine,
    /// A caller's arrays are copied here only for work that needs the host.
    graph: OnceCell<Graph<'a>>,
    arrays: Option<EdgeArrays<'a>>,
    /// The edges on the only worker.
    kept: RefCell<Option<KeptEdges<'a>>>,
    share: Share,
    splitting: Splitting,
}

/// What this process has of a graph that several may share.
#[derive(Clone, Copy)]
enum Share {
    Whole,
    /// Some of its records, which count from this one unless they are listed.
    From(u64),
}

enum KeptEdges<'a> {
    Uploaded(Box<DeviceEdges>),
    Imported(Box<ImportedEdges<'a>>),
}

impl KeptEdges<'_> {
    fn view(&self) -> EdgeView<'_> {
        match self {
            Self::Uploaded(edges) => edges.view(),
            Self::Imported(edges) => edges.view(),
        }
    }

    fn device(&self) -> &Device {
        match self {
            Self::Uploaded(edges) => edges.device(),
            Self::Imported(edges) => &edges.device,
        }
    }
}

/// This process's records of a graph, between all of the graph's vertices.
pub struct GraphShard {
    pub graph: Graph<'static>,
    /// Unless the graph lists its records, they count from this one.
    pub first_record: u64,
}

impl<'a, 'b: 'a> Load<'a> for Graph<'b> {
    type Loaded = LoadedGraph<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedGraph<'a>> {
        let loaded = LoadedGraph::empty(engine);
        loaded.keep_on_host(self.clone())?;
        Ok(loaded)
    }
}

impl<'a> Load<'a> for GraphShard {
    type Loaded = LoadedGraph<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedGraph<'a>> {
        let mut loaded = engine.load(&self.graph)?;
        if engine.on_worker(|run| Ok(!run.team.is_one_process()))? {
            loaded.share = Share::From(self.first_record);
        }
        Ok(loaded)
    }
}

impl<'a, 'b: 'a> Load<'a> for EdgeArrays<'b> {
    type Loaded = LoadedGraph<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedGraph<'a>> {
        let Some(edges) = engine.import(self.gpu()?, |device| self.import(device))? else {
            return engine.load(&self.on_host()?);
        };
        let mut loaded = LoadedGraph::empty(engine);
        (loaded.arrays, loaded.kept) =
            (Some(*self), Some(KeptEdges::Imported(edges.into())).into());
        Ok(loaded)
    }
}

impl Drop for LoadedGraph<'_> {
    fn drop(&mut self) {
        if let Some(edges) = self.kept.take() {
            let _callers = self.engine.callers_context();
            drop(edges);
        }
    }
}

impl<'a> LoadedGraph<'a> {
    fn empty(engine: &'a Engine) -> Self {
        let (graph, kept, splitting) = Default::default();
        Self { engine, graph, arrays: None, kept, share: Share::Whole, splitting }
    }

    fn keep_on_host(&self, graph: Graph<'a>) -> Result<&Graph<'a>> {
        memory::ensure_fits("the vertices", 24 * u128::from(graph.vertex_count()))
            .map_err(Error::out_of_memory)?;
        Ok(self.graph.get_or_init(|| graph))
    }

    pub(crate) fn on_host(&self) -> Result<&Graph<'a>> {
        match self.graph.get() {
            Some(graph) => Ok(graph),
            None => self.keep_on_host(self.arrays.expect("it was loaded from one").on_host()?),
        }
    }

    /// Whether it came as arrays on the worker's device, and no work has needed the host.
    pub(crate) fn is_in_place(&self) -> bool {
        self.graph.get().is_none()
    }

    /// Something about the edges, wherever they are.
    fn inspect<T>(&self, look: impl FnOnce(EdgeView) -> T) -> Result<T> {
        match (self.graph.get(), &*self.kept.borrow()) {
            (None, Some(kept)) => Ok(look(kept.view())),
            _ => Ok(look(EdgeView::of(&self.on_host()?.edges))),
        }
    }

    /// The numbers of its vertices and edges.
    pub(crate) fn size(&self) -> Result<(u32, usize)> {
        self.inspect(|edges| (edges.vertices, edges.len()))
    }

    /// The spanning forest of least weight. Ties go to the earlier edge.
    pub fn minimum_spanning_forest(&self) -> Result<SpanningForest<'a>> {
        self.spanning_forest(Goal::Minimum)
    }

    /// The spanning forest of least or greatest weight.
    pub fn spanning_forest(&self, goal: Goal) -> Result<SpanningForest<'a>> {
        Ok(self.shared_forest(goal)?.expect("the only process leads"))
    }

    /// The forest of the graph that all processes share. Only the one that leads gets it.
    pub(crate) fn shared_forest(&self, goal: Goal) -> Result<Option<SpanningForest<'a>>> {
        let Share::From(first_id) = self.share else { return self.forest_of(Holding::Whole, goal) };
        let ids = if let Records::Listed(ids) = &*self.on_host()?.records { &ids[..] } else { &[] };
        self.forest_of(Holding::Shard { first_id, ids }, goal)
    }

    /// The forest of these edges, which the other processes know nothing of.
    pub(crate) fn own_forest(&self, goal: Goal) -> Result<Forest> {
        self.forest_of(Holding::Own, goal)?.expect("the edges are its own").into_host()
    }

    fn forest_of(&self, holding: Holding, goal: Goal) -> Result<Option<SpanningForest<'a>>> {
        let demand = self.inspect(Footprint::demand)?;
        self.solve(demand, Needs::Weights, |kept, run| {
            let edges = match kept {
                Some(edges) => {
                    run.announce(self.splitting.plan(demand, run.team).reason, true);
                    Some(mst::whole(edges, goal, run)?)
                }
                None => mst::spanning_forest(
                    &self.on_host()?.edges,
                    holding,
                    goal,
                    &self.splitting,
                    run,
                )?,
            };
            let records = match (holding, self.graph.get()) {
                // The ids of shards are records already.
                (Holding::Shard { .. }, _) | (_, None) => Records::All.into(),
                (_, Some(graph)) => graph.records.clone(),
            };
            let (engine, worker) = (self.engine, run.team.device().clone());
            Ok(edges.is_some().then(|| SpanningForest { engine, records, goal, edges, worker }))
        })
    }

    /// Finds a colouring, with an [`Effort`], a [`ColorProblem`] or [`ColorOptions`].
    pub fn color(&self, options: impl Into<ColorOptions>) -> Result<Coloring> {
        self.engine.download(self.shared_colors(&options.into())?.expect("the only process leads"))
    }

    /// The colours of the graph that all processes share. Only the one that leads is sure to get them.
    pub(crate) fn shared_colors(&self, options: &ColorOptions) -> Result<Option<DeviceColoring>> {
        options.check()?;
        let (problem, (vertices, edge_count)) = (options.problem(), self.size()?);
        let shape =
            if problem.is_of_matrix() { problem.shape_of(self.on_host()?)? } else { [vertices; 2] };
        let mut demand = ColorFootprint::whole(shape, edge_count, problem).demand();
        let needs = match options.effort() {
            Effort::Best => Needs::Host,
            _ => Needs::Ends { bytes: demand.bytes },
        };
        // More GPUs would not help a job that only one can work on.
        if !options.take_several_workers() {
            demand.bytes = demand.least;
        }
        self.solve(demand, needs, |kept, run| match kept {
            Some(edges) => color::whole(edges, shape, options, run),
            None => {
                let is_shard = matches!(self.share, Share::From(_));
                color::color(self.on_host()?, options, is_shard, &self.splitting, run)
            }
        })
    }

    /// Splits the vertices into `count` parts that need equal memory and have few edges between them.
    pub fn partition(&self, count: u32) -> Result<Partition> {
        let (graph, splitting) = (&*self.on_host()?.edges, &self.splitting);
        let request = Request {
            graph,
            count,
            cost: Footprint::demand(EdgeView::of(graph)).cost,
            may_be_rough: false,
        };
        let is_by_metis = !splitting.is_given && splitting.partitioner != Some(Partitioner::Range);
        let (parts, _) = match is_by_metis && count <= MAX_PARTS && needs_a_device(graph, count) {
            true => self.engine.on_worker(|run| {
                splitting.make(request, false, Some(run.team), run.statistics, run.progress)
            }),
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
    pub fn split_into(mut self, count: Option<u32>, partitioner: Option<Partitioner>) -> Self {
        self.splitting = Splitting { count, partitioner, ..Splitting::default() };
        self
    }

    /// Works on these parts.
    pub fn split_by(mut self, partition: Partition) -> Result<Self> {
        let vertices = self.size()?.0;
        if !(1..=MAX_PARTS).contains(&partition.count) || !partition.fits(vertices) {
            return Err(Error::refused(format!(
                "this is no partition of {vertices} vertices into at most {MAX_PARTS} parts"
            )));
        }
        self.splitting = Splitting::given(partition);
        Ok(self)
    }

    /// The parts that were last worked on, if the vertices were partitioned.
    pub fn into_partition(self) -> Option<Partition> {
        self.take_partition()
    }

    pub(crate) fn take_partition(&self) -> Option<Partition> {
        Some(
            Arc::unwrap_or_clone(self.splitting.latest.take()?)
                .into_partition(self.graph.get()?.vertex_count()),
        )
    }

    /// `work` gets the edges on the only worker, if it can run whole on those.
    fn solve<T>(
        &self,
        demand: Demand,
        needs: Needs,
        work: impl FnOnce(Option<EdgeView>, &mut Run) -> Result<T>,
    ) -> Result<T> {
        if let Some(count) = self.splitting.count.filter(|count| !(1..=MAX_PARTS).contains(count)) {
            return Err(Error::refused(format!(
                "there must be from 1 to {MAX_PARTS} parts, not {count}"
            )));
        }
        // Apart from the work, whose plan counts on the memory that this frees.
        self.engine.run(|team| demand.fits(team), |run| self.place_edges(demand, needs, run))?;
        self.engine.on_worker(|run| {
            run.team.require(demand.least.min(demand.bytes))?;
            work(self.kept.borrow().as_ref().map(KeptEdges::view), run)
        })
    }

    /// Leaves on the only worker the edges that the work needs, or else none.
    fn place_edges(&self, demand: Demand, needs: Needs, run: &mut Run) -> Result<()> {
        let (team, device) = (run.team, run.team.device());
        let bytes = if let Needs::Ends { bytes } = needs { bytes } else { demand.bytes };
        let runs_whole = needs != Needs::Host
            && team.size() == 1
            && !self.splitting.is_demanded()
            && Demand { bytes, ..demand }.fits(team);
        let mut kept = self.kept.borrow_mut();
        kept.take_if(|kept| {
            let lacks_weights = needs == Needs::Weights && kept.view().shape.weights.is_none();
            !runs_whole || lacks_weights || !kept.device().is(device)
        });
        // The CPU uses them where they lie. Other inputs need room beside what is kept.
        if kept.is_none() && runs_whole && device.is_gpu() && bytes <= team.memory() / 2 {
            let edges = EdgeView::of(&self.on_host()?.edges);
            let edges = if needs == Needs::Weights { edges } else { edges.ends() };
            let mut copy = DeviceEdges::new(device, edges.vertices, edges.shape, edges.len())?;
            timed(&mut run.statistics.seconds.upload, || copy.load(device, edges))?;
            *kept = Some(KeptEdges::Uploaded(copy.into()));
        }
        Ok(())
    }
}

/// What some work reads of a graph.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Weights,
    /// Only the ends, and so many bytes on a worker that has them all.
    Ends {
        bytes: u64,
    },
    /// The edges in the host's memory.
    Host,
}

impl Graph<'_> {
    /// Checks that these are the graph's vertices in at most `parts`, with `cut` edges between those.
    pub(crate) fn verify_partition(
        &self,
        partition: &Partition,
        parts: u64,
        cut: u64,
    ) -> Result<()> {
        let vertices = self.vertex_count();
        if !partition.fits(vertices) || u64::from(partition.count) > parts {
            let cause =
                format!("the partition is not one of {vertices} vertices into {parts} parts");
            return Err(Error::Verification(cause));
        }
        let ends = self.u().par_iter().zip(self.v());
        match ends.filter(|&(&u, &v)| partition.of(u) != partition.of(v)).count() as u64 {
            count if count == cut => Ok(()),
            count => {
                Err(Error::Verification(format!("the partition cuts {count} edges, not {cut}")))
            }
        }
    }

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
