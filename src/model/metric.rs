//! The distances between points.

/// How far apart two points are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// The straight line
    #[default]
    Euclidean,
    /// The sum of absolute differences
    Manhattan,
    /// 1 - the cosine of the angle
    Cosine,
    /// 1 - r
    Pearson,
    /// 1 - r of the ranks
    Spearman,
    /// Radians between places, from latitude and longitude in degrees
    Haversine,
    /// The input is a square matrix of distances
    Precomputed,
}
