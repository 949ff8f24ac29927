//! The settings of a colouring.

#[cfg(feature = "cli")]
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Serialize};

use super::order::{Order, Peeling, Theta};
use crate::message::Advise;
use crate::model::{Graph, as_flag_value};
use crate::{Error, Result};

/// How to colour. An [`Effort`] or a [`ColorProblem`] converts to these, with the default of everything else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "cli", command(next_help_heading = "Colouring", about = None, long_about = None))]
pub struct ColorOptions {
    /// What gets a colour, and what may not share one (default: vertices)
    #[cfg_attr(feature = "cli", arg(long))]
    pub problem: Option<ColorProblem>,

    /// Even out the sizes of the colour classes, without adding a colour
    #[cfg_attr(feature = "cli", arg(long))]
    pub balance: bool,

    /// How hard to try for few colours (default: default)
    #[cfg_attr(feature = "cli", arg(long))]
    pub effort: Option<Effort>,

    /// How far above the least degree a round reaches: a number, or predicted by cep or aep (default: cep)
    #[cfg_attr(feature = "cli", arg(long, value_name = "T"))]
    #[serde(deserialize_with = "as_flag_value")]
    pub theta: Option<Theta>,

    /// Raise theta during long runs of small rounds (default: true, unless theta is a number)
    #[cfg_attr(feature = "cli", arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new()))]
    pub bumping: Option<bool>,

    /// Fit the GPU's dispatch to each round, instead of a warp a vertex (default: true)
    #[cfg_attr(feature = "cli", arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new()))]
    pub adaptive_decrement: Option<bool>,

    /// Recolouring passes of the best effort (default: 8 to 2000, by the graph's size)
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub passes: Option<u32>,
}

/// What gets a colour, and what may not share one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum ColorProblem {
    /// Vertices that are neighbours differ
    #[default]
    Vertices,
    /// So do vertices that have a neighbour in common
    #[cfg_attr(feature = "cli", value(name = "distance-2"))]
    #[serde(rename = "distance-2")]
    Distance2,
    /// A sparse matrix's columns differ if they have entries in one row
    Columns,
    /// Its rows differ if they have entries in one column
    Rows,
    /// Star colouring, from which a symmetric matrix with the graph's pattern can be read
    Hessian,
    /// A sparse matrix's columns and then its rows, for one that has dense ones of each
    Both,
}

impl ColorProblem {
    pub(crate) fn is_of_matrix(self) -> bool {
        matches!(self, Self::Columns | Self::Rows | Self::Both)
    }

    pub(super) fn has_nets(self) -> bool {
        matches!(self, Self::Distance2 | Self::Columns | Self::Rows)
    }

    pub(super) fn is_of_stars(self) -> bool {
        matches!(self, Self::Hessian | Self::Both)
    }

    /// The lowest colour that counts. Columns and rows that are in no product have 0.
    pub(crate) fn first_color(self) -> u32 {
        (self == Self::Both).into()
    }

    /// A matrix's rows and columns, or twice the vertices.
    pub(crate) fn shape_of(self, graph: &Graph) -> Result<[u32; 2]> {
        match (self.is_of_matrix(), graph.shape) {
            (true, Some(shape)) => Ok(shape),
            (true, None) => Err(Error::refused(
                "only a sparse matrix has columns and rows, and this is a graph",
            )),
            (false, _) => Ok([graph.vertex_count(); 2]),
        }
    }

    /// How many get a colour.
    pub(crate) fn colored_of(self, [rows, columns]: [u32; 2]) -> u32 {
        match self {
            Self::Rows => rows,
            Self::Both => columns.saturating_add(rows),
            _ => columns,
        }
    }
}

impl From<ColorProblem> for ColorOptions {
    fn from(problem: ColorProblem) -> Self {
        Self { problem: Some(problem), ..Self::default() }
    }
}

/// How hard to try for few colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    /// Largest degree first
    Fast,
    /// Smallest-last with a predicted theta and bumping, or natural order if that is better
    #[default]
    Default,
    /// Smallest-last itself: at most degeneracy + 1 colours
    Exact,
    /// The best of several orders, then recolouring
    Best,
}

impl From<Effort> for ColorOptions {
    fn from(effort: Effort) -> Self {
        Self { effort: Some(effort), ..Self::default() }
    }
}

impl ColorOptions {
    pub(crate) fn problem(&self) -> ColorProblem {
        self.problem.unwrap_or_default()
    }

    /// Whether several workers can share the job.
    pub(crate) fn take_several_workers(&self) -> bool {
        self.problem() == ColorProblem::Vertices && !self.balance
    }

    /// Whether they can do so without any process holding all the edges.
    pub(crate) fn take_shards(&self) -> bool {
        self.take_several_workers() && self.effort() != Effort::Best
    }

    pub(crate) fn effort(&self) -> Effort {
        self.effort.unwrap_or_default()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let mistake = match self.effort() {
            Effort::Fast | Effort::Exact if self.theta.is_some() || self.bumping == Some(true) => {
                "this effort has no theta to set or bump"
                    .give("effort", "default")
                    .give("effort", "best")
            }
            effort if effort != Effort::Best && self.passes.is_some() => {
                "this effort makes no passes".give("effort", "best")
            }
            _ if self.balance && self.problem().is_of_stars() => {
                "the classes of a star colouring cannot be evened out"
                    .advise("leave out", "balance")
            }
            _ => return Ok(()),
        };
        Err(Error::Usage(mistake))
    }

    pub(super) fn peeling(&self) -> Peeling {
        let usual = if self.effort() == Effort::Exact { Peeling::EXACT } else { Peeling::DEFAULT };
        let theta = self.theta.unwrap_or(usual.theta);
        Peeling {
            theta,
            bumping: self.bumping.unwrap_or(!matches!(theta, Theta::Fixed(_))),
            adaptive: self.adaptive_decrement.unwrap_or(usual.adaptive),
        }
    }

    pub(super) fn order(&self) -> Order {
        if self.effort() == Effort::Fast {
            Order::LargestFirst
        } else {
            Order::SmallestLast(self.peeling())
        }
    }
}
