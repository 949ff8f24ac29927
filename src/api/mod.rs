//! The engine as a caller sees it.

mod engine;
mod graph;
mod points;
mod resident;

pub use engine::{Engine, EngineBuilder, Load, gib, mib};
pub use graph::{LoadedGraph, SpanningForest};
pub use points::LoadedPoints;
pub use resident::{Datasets, ForeignEdges, OfEdges, OfPoints};
