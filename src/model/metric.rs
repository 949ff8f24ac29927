//! The distances between points.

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
    /// 1 - the cosine of the angle
    Cosine,
    /// 1 - r
    #[cfg_attr(feature = "cli", value(alias = "correlation"))]
    #[serde(alias = "correlation")]
    Pearson,
    /// 1 - r of the ranks
    Spearman,
    /// Radians between places, from latitude and longitude in degrees
    Haversine,
    /// The input is a square matrix of distances
    Precomputed,
}
