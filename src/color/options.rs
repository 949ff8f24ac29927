//! The settings of a colouring.

#[cfg(feature = "cli")]
use clap::builder::BoolishValueParser;
use serde::{Deserialize, Serialize};

use super::{Order, Peeling, Theta};
use crate::message::Advise;
use crate::model::as_flag_value;
use crate::{Error, Result};

/// How to colour. An [`Effort`] converts to these, with the default of everything else.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "cli", command(next_help_heading = "Colouring", about = None, long_about = None))]
pub struct ColorOptions {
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

/// How hard to try for few colours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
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

impl From<Effort> for ColorOptions {
    fn from(effort: Effort) -> Self {
        Self { effort: Some(effort), ..Self::default() }
    }
}

impl ColorOptions {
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

    pub(super) fn order(&self) -> Order<'static> {
        if self.effort() == Effort::Fast {
            Order::LargestFirst
        } else {
            Order::SmallestLast(self.peeling())
        }
    }
}
