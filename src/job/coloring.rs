//! The colouring task of a job.

use clap::Args;
use mst_cluster_partition::Cost;
use serde::{Deserialize, Serialize};

use super::graph_job::Work;
use super::settings::as_flag_value;
use super::splitting::Demand;
use super::summary::{median, timed, timed_repeatedly};
use crate::color::{self, Adjacency, Colored, Order, Peeling, Solver, Theta, footprint};
use crate::model::Graph;
use crate::progress::Amount;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Colouring")]
pub struct ColorSettings {
    /// How hard to try for few colours [default: default]
    #[arg(long)]
    pub effort: Option<Effort>,

    /// How far above the least degree a round reaches: a number, or predicted by cep or aep [default: cep]
    #[arg(long, value_name = "T")]
    #[serde(deserialize_with = "as_flag_value")]
    pub theta: Option<Theta>,

    /// Raise theta during long runs of small rounds [default: true, unless theta is a number]
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new())]
    pub bumping: Option<bool>,

    /// Fit the GPU's dispatch to each round, instead of a warp a vertex [default: true]
    #[arg(long, value_name = "BOOL", value_parser = clap::builder::BoolishValueParser::new())]
    pub adaptive_decrement: Option<bool>,

    /// Recolouring passes of --effort best [default: 8 to 2000, by the graph's size]
    #[arg(long, value_name = "N")]
    pub passes: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// Largest degree first
    Fast,
    /// Smallest-last with a predicted theta and bumping
    #[default]
    Default,
    /// Smallest-last itself: at most degeneracy + 1 colours
    Exact,
    /// The best of several orders, then recolouring
    Best,
}

impl ColorSettings {
    pub(super) fn overridden_by(self, flags: Self) -> Self {
        // Another effort leaves behind the details of the config's.
        let base = if flags.effort.is_some_and(|effort| effort != self.effort()) {
            Self::default()
        } else {
            self
        };
        Self {
            effort: flags.effort.or(base.effort),
            theta: flags.theta.or(base.theta),
            bumping: flags.bumping.or(base.bumping),
            adaptive_decrement: flags.adaptive_decrement.or(base.adaptive_decrement),
            passes: flags.passes.or(base.passes),
        }
    }

    fn effort(&self) -> Effort {
        self.effort.unwrap_or_default()
    }

    pub(super) fn check(&self) -> Result<()> {
        let mistake = match self.effort() {
            Effort::Fast | Effort::Exact if self.theta.is_some() || self.bumping == Some(true) => {
                "--theta and --bumping go with --effort default or best"
            }
            effort if effort != Effort::Best && self.passes.is_some() => {
                "--passes goes with --effort best"
            }
            _ => return Ok(()),
        };
        Err(Error::Usage(mistake.into()))
    }

    fn peeling(&self) -> Peeling {
        let usual = if self.effort() == Effort::Exact { Peeling::EXACT } else { Peeling::DEFAULT };
        let theta = self.theta.unwrap_or(usual.theta);
        Peeling {
            theta,
            bumping: self.bumping.unwrap_or(!matches!(theta, Theta::Fixed(_))),
            adaptive: self.adaptive_decrement.unwrap_or(usual.adaptive),
        }
    }

    fn order(&self) -> Order<'static> {
        if self.effort() == Effort::Fast {
            Order::LargestFirst
        } else {
            Order::SmallestLast(self.peeling())
        }
    }
}

pub fn demand(graph: &Graph) -> Demand {
    let (vertices, arcs) = (graph.vertex_count().into(), 2 * graph.edge_count() as u64);
    Demand {
        cost: Cost { per_vertex: footprint::PER_VERTEX, per_edge: 2 * footprint::PER_ARC },
        bytes: footprint::bytes(vertices, arcs),
        largest_part: footprint::largest(vertices, arcs),
    }
}

/// Returns each vertex's colour.
pub fn solve(work: &mut Work, settings: &ColorSettings) -> Result<Vec<u32>> {
    let Work { team, summary, progress, repeat, .. } = work;
    let seconds = &mut summary.seconds;
    progress.begin("Building lists", Amount::Unknown);
    crate::memory::ensure_fits("colouring", demand(work.graph).bytes.into())
        .map_err(Error::Refused)?;
    let graph = timed(seconds.build.insert(0.0), || Adjacency::of(work.graph));

    progress.begin("Colouring", Amount::Unknown);
    let with = |solve: &mut dyn FnMut(Order, u32) -> Result<Colored>| {
        if settings.effort() != Effort::Best {
            return solve(settings.order(), 0);
        }
        let passes = settings.passes.unwrap_or_else(|| color::default_passes(&graph));
        color::search(&graph, settings.peeling(), passes, solve, *progress)
    };
    let Colored { colors, ranking } = if let Some(partition) = work.partition {
        let mut solve =
            |order: Order, salt| color::split::solve(team, &graph, partition, order, salt);
        timed_repeatedly(&mut seconds.solve, *repeat, || with(&mut solve))?
    } else {
        let mut solver = timed(&mut seconds.upload, || Solver::upload(team.device(), &graph))?;
        if settings.effort() == Effort::Best {
            timed_repeatedly(&mut seconds.solve, *repeat, || {
                with(&mut |order, salt| solver.solve(order, salt))
            })?
        } else {
            let mut ranking_times = Vec::new();
            let ranking = timed_repeatedly(&mut seconds.solve, *repeat, || {
                let ranking =
                    timed(ranking_times.push_mut(0.0), || solver.rank(settings.order(), 0))?;
                solver.color().map(|()| ranking)
            })?;
            seconds.priority = Some(median(ranking_times));
            Colored { colors: timed(&mut seconds.download, || solver.download_colors())?, ranking }
        }
    };

    summary.note_colors(&colors);
    if settings.effort() != Effort::Fast {
        summary.theta = Some(ranking.theta);
        summary.highest_theta = Some(ranking.highest_theta);
        summary.rounds = Some(ranking.rounds);
        summary.degree_features = ranking.features;
    }
    Ok(colors)
}
