//! What a job can work on.

use crate::model::{Goal, Metric};

/// What a job can work on.
#[derive(Clone, Copy)]
pub enum Wanted {
    /// The goal chooses where one record stands for two weights. Without one, weights are not needed.
    Graph(Option<Goal>),
    /// Without a metric, Euclidean distance must be plain from the file.
    Points(Option<Metric>),
    /// The x and the y of each vertex on a map.
    Places,
    /// Where a sparse matrix of any shape has its entries.
    Matrix,
    /// A graph if the file plainly is one.
    Either,
}

impl Wanted {
    /// Whether a list of pairs with their distances will do for points.
    pub fn takes_pairs(self) -> bool {
        matches!(self, Self::Points(Some(Metric::Precomputed)))
    }

    /// The metric of points, if it is known.
    pub fn metric(self) -> Option<Metric> {
        match self {
            Self::Points(metric) => metric,
            Self::Places => Some(Metric::Euclidean),
            _ => None,
        }
    }
}
