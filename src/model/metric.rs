//! The distances between points.

use crate::message::{Advise, Message};

/// How far apart two points are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// The straight line
    #[default]
    #[cfg_attr(feature = "cli", value(alias = "l2"))]
    #[serde(alias = "l2")]
    Euclidean,
    /// The sum of absolute differences
    #[cfg_attr(feature = "cli", value(alias = "cityblock", alias = "l1"))]
    #[serde(alias = "cityblock", alias = "l1")]
    Manhattan,
    /// The largest absolute difference
    Chebyshev,
    /// 1 - the cosine of the angle
    Cosine,
    /// 1 - r
    #[cfg_attr(feature = "cli", value(alias = "correlation"))]
    #[serde(alias = "correlation")]
    Pearson,
    /// 1 - r of the ranks
    Spearman,
    /// Along the globe, from latitude and longitude in degrees
    Haversine,
    /// The columns that differ, among those that both rows have
    Hamming,
    /// 1 - shared / all, counting the columns that are not 0
    #[cfg_attr(feature = "cli", value(alias = "tanimoto"))]
    #[serde(alias = "tanimoto")]
    Jaccard,
    /// The input is a square matrix of distances
    Precomputed,
}

impl Metric {
    /// Whether it compares rows as bits.
    pub(crate) fn counts_columns(self) -> bool {
        matches!(self, Self::Hamming | Self::Jaccard)
    }
}

/// What distances are measured in, where the metric leaves a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    /// Haversine's default
    Radians,
    /// Kilometres on the Earth
    Km,
    /// Metres on the Earth
    M,
    /// Hamming's count divided by the number of columns, as in SciPy
    Share,
}

impl Unit {
    /// The Earth has the mean radius of the IUGG.
    pub(crate) fn per_radian(unit: Option<Self>) -> f64 {
        match unit {
            Some(Self::Km) => 6371.0088,
            Some(Self::M) => 6_371_008.8,
            _ => 1.0,
        }
    }
}

/// All that a distance depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measure {
    pub metric: Metric,
    pub unit: Option<Unit>,
    /// Of a periodic box: one for all axes, or one for each. An axis whose side is 0 does not wrap.
    pub sides: Vec<f64>,
}

impl Measure {
    pub fn check(&self) -> Result<(), Message> {
        let is_norm =
            matches!(self.metric, Metric::Euclidean | Metric::Manhattan | Metric::Chebyshev);
        Err(match self.unit {
            Some(Unit::Share) if self.metric != Metric::Hamming => {
                "that unit needs another metric".give("metric", "hamming")
            }
            Some(Unit::Radians | Unit::Km | Unit::M) if self.metric != Metric::Haversine => {
                "that unit needs another metric".give("metric", "haversine")
            }
            _ if !self.sides.iter().all(|&side| side >= 0.0) => {
                "the side of a box is above 0, or is 0 or inf for an axis that does not wrap"
                    .advise("change", "box")
            }
            _ if !self.sides.is_empty() && !is_norm => {
                "a box takes the euclidean, manhattan or chebyshev metric"
                    .advise("leave out", "box")
            }
            _ => return Ok(()),
        })
    }

    /// With 0 in place of an infinite side, which JSON could not hold.
    pub fn in_box(self, sides: &[f64]) -> Self {
        let sides = sides.iter().map(|&side| if side == f64::INFINITY { 0.0 } else { side });
        Self { sides: sides.collect(), ..self }
    }

    /// One for each axis, or none without a box. An axis that does not wrap has an infinite one.
    pub fn sides_of(&self, dimensions: usize) -> Result<Vec<f64>, Message> {
        self.check()?;
        let length = |&side: &f64| if side == 0.0 { f64::INFINITY } else { side };
        match &self.sides[..] {
            [side] => Ok(vec![length(side); dimensions]),
            sides if [0, dimensions].contains(&sides.len()) => {
                Ok(sides.iter().map(length).collect())
            }
            _ => Err(format!(
                "the box has {} sides, and the points have {dimensions} coordinates",
                self.sides.len()
            )
            .advise("change", "box")
            .give("columns", ())),
        }
    }
}
