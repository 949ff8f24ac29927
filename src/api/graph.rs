//! What an engine does with a graph.

use std::cell::RefCell;

use mst_cluster_partition::MAX_PARTS;

use super::{Engine, Load};
use crate::color::{self, ColorOptions, Coloring};
use crate::engine::{Demand, Partitioner, Run, Splitting, timed};
use crate::model::{Bits, Forest, Goal, Graph, Partition, Total, Weight, with_weights};
use crate::mst::{self, Footprint};
use crate::{Error, Result, memory};

/// A graph on an engine. If it has to be split, that is done once for all the calls that it suits.
pub struct LoadedGraph<'a> {
    engine: &'a Engine,
    graph: Graph<'a>,
    splitting: Splitting,
    /// What the graph was last planned for, and its parts if it has any.
    plan: RefCell<Option<(Demand, Option<Partition>)>>,
}

impl<'a, 'b: 'a> Load<'a> for Graph<'b> {
    type Loaded = LoadedGraph<'a>;

    fn load_onto(&self, engine: &'a Engine) -> Result<LoadedGraph<'a>> {
        memory::ensure_fits("the vertices", 24 * u128::from(self.vertex_count()))
            .map_err(Error::out_of_memory)?;
        Ok(LoadedGraph {
            engine,
            graph: self.clone(),
            splitting: Splitting::default(),
            plan: None.into(),
        })
    }
}

impl<'a> LoadedGraph<'a> {
    /// The spanning forest of least weight. Ties go to the earlier edge.
    pub fn minimum_spanning_forest(&self) -> Result<SpanningForest<'a>> {
        self.spanning_forest(Goal::Minimum)
    }

    /// The spanning forest of least or greatest weight.
    pub fn spanning_forest(&self, goal: Goal) -> Result<SpanningForest<'a>> {
        let edges = &self.graph.edges;
        let chosen = self.solve(Footprint::demand(edges), |parts, run| {
            mst::spanning_forest(edges, goal, parts, run)
        })?;
        Ok(SpanningForest { engine: self.engine, graph: self.graph.clone(), goal, chosen })
    }

    /// Colours the vertices, with an [`Effort`](crate::Effort) or with [`ColorOptions`].
    pub fn color(&self, options: impl Into<ColorOptions>) -> Result<Coloring> {
        let (edges, options) = (&self.graph.edges, options.into());
        options.check()?;
        self.solve(color::footprint::demand(edges), |parts, run| {
            color::color(edges, &options, parts, run)
        })
    }

    /// Splits the vertices into `count` parts that need equal memory and have few edges between them.
    pub fn partition(&self, count: u32) -> Result<Partition> {
        let (edges, cost) = (&self.graph.edges, Footprint::demand(&self.graph.edges).cost);
        self.engine.record(|statistics, progress| {
            self.splitting.make(edges, count, cost, statistics, progress)
        })
    }

    /// Splits into `count` parts, and in this way. `None` leaves the choice to the engine.
    pub fn split_into(self, count: Option<u32>, partitioner: Option<Partitioner>) -> Self {
        Self {
            splitting: Splitting { parts: count, partitioner, given: None },
            plan: None.into(),
            ..self
        }
    }

    /// Works on these parts.
    pub fn split_by(self, partition: Partition) -> Result<Self> {
        let vertices = self.graph.vertex_count();
        if !(1..=MAX_PARTS).contains(&partition.count) || !partition.fits(vertices) {
            return Err(Error::refused(format!(
                "this is no partition of {vertices} vertices into at most {MAX_PARTS} parts"
            )));
        }
        Ok(Self {
            splitting: Splitting { given: Some(partition), ..Splitting::default() },
            plan: None.into(),
            ..self
        })
    }

    /// Plans for a forest and a colouring together, so that one partition serves both.
    pub fn plan_for_forest_and_colors(&self) -> Result<()> {
        let edges = &self.graph.edges;
        self.solve(Footprint::demand(edges).most(color::footprint::demand(edges)), |_, _| Ok(()))
    }

    /// The parts that the latest call worked on, if the graph was split.
    pub fn into_partition(self) -> Option<Partition> {
        self.plan.into_inner()?.1
    }

    fn solve<T>(
        &self,
        demand: Demand,
        work: impl FnOnce(Option<&Partition>, &mut Run) -> Result<T>,
    ) -> Result<T> {
        self.engine.run(
            |team| demand.fits(team),
            |run| {
                run.team.require(demand.least.min(demand.bytes))?;
                let plan = match self.plan.take().filter(|(planned, _)| planned.covers(demand)) {
                    Some(plan) => plan,
                    None => (demand, self.splitting.plan(&self.graph.edges, demand, run)?),
                };
                let outcome = work(plan.1.as_ref(), run);
                self.plan.replace(Some(plan));
                outcome
            },
        )
    }
}

/// A forest that has been found. Its columns are made only when they are asked for.
pub struct SpanningForest<'a> {
    engine: &'a Engine,
    graph: Graph<'a>,
    goal: Goal,
    chosen: Bits,
}

impl SpanningForest<'_> {
    /// The number of its edges.
    pub fn edge_count(&self) -> usize {
        self.chosen.count()
    }

    /// The sum of their weights.
    pub fn total_weight(&self) -> Total {
        Total::of(
            &with_weights!(self.graph.weights(), all => Weight::wrap(self.chosen.gather(|edge| all[edge]))),
        )
    }

    /// Its edges and components, in host memory.
    pub fn to_host(&self) -> Result<Forest> {
        let columns = || Forest::of(&self.graph, &self.chosen, self.goal);
        self.engine.record(|statistics, _| Ok(timed(&mut statistics.seconds.extract, columns)))
    }
}

impl Graph<'_> {
    /// Checks, with code that no solver shares, that this is exactly the graph's forest.
    pub fn verify_forest(&self, forest: &Forest) -> Result<()> {
        mst::verify::check(self, forest, forest.goal).map_err(Error::Verification)
    }

    /// Checks that no two neighbours have one colour.
    pub fn verify_colors(&self, colors: &[u32]) -> Result<()> {
        color::verify::check(self, colors).map_err(Error::Verification)
    }
}
