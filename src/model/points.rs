//! A point set, one point a row.

use super::{Column, Labels, MAX_VERTICES, first_where};

/// Row after row, in the input's own precision.
#[derive(Clone, Debug, PartialEq)]
pub enum Coordinates {
    F32(Column<f32>),
    F64(Column<f64>),
}

/// Evaluates `$body` with `$values` bound to the vector inside, whatever its type.
#[macro_export]
macro_rules! with_coordinates {
    ($coordinates:expr, $values:ident => $body:expr) => {
        match $coordinates {
            $crate::model::Coordinates::F32($values) => $body,
            $crate::model::Coordinates::F64($values) => $body,
        }
    };
}

/// At least one point and one dimension, and every value finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Points {
    count: u32,
    dimensions: usize,
    coordinates: Coordinates,
}

impl Points {
    pub fn new(dimensions: usize, coordinates: Coordinates) -> Result<Self, String> {
        let len = with_coordinates!(&coordinates, values => values.len());
        if len == 0 || dimensions == 0 {
            return Err("there are no points".into());
        }
        if len % dimensions != 0 {
            return Err(format!("{len} values do not make rows of {dimensions}"));
        }
        if len / dimensions > MAX_VERTICES as usize {
            return Err(format!("a point set has at most {MAX_VERTICES} points"));
        }
        let bad = with_coordinates!(&coordinates, values => {
            first_where(values, |value| !value.is_finite()).map(|index| (index, values[index].to_string()))
        });
        if let Some((index, value)) = bad {
            return Err(format!(
                "row {}, column {} (both from 0) is {value}; fill it in, or leave out its row or column",
                index / dimensions,
                index % dimensions
            ));
        }
        Ok(Self { count: (len / dimensions) as u32, dimensions, coordinates })
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn coordinates(&self) -> &Coordinates {
        &self.coordinates
    }
}

/// Points, with the input's names for them.
#[derive(Clone, Debug, PartialEq)]
pub struct InputPoints {
    pub points: Points,
    pub labels: Labels,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    clap::ValueEnum,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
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

/// Each point's `k` nearest others, nearest first, row after row.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbours {
    pub k: usize,
    pub index: Vec<u32>,
    pub distance: Vec<f64>,
}
