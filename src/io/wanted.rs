//! What a job can work on.

use crate::model::{Goal, Metric};

#[derive(Clone, Copy)]
pub enum Wanted {
    /// The goal chooses where one record stands for two weights. Without one, weights are not needed.
    Graph(Option<Goal>),
    /// Without a metric, Euclidean distance must be plain from the file.
    Points(Option<Metric>),
    /// Where a sparse matrix of any shape has its entries.
    Matrix,
    /// A graph if the file plainly is one.
    Either,
}
