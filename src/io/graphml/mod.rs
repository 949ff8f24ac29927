//! GraphML, as NetworkX, igraph, Gephi, yEd and Cytoscape have it.

mod elements;
mod write;

pub use elements::{Element, Elements, declared_encoding};
pub use write::write;
