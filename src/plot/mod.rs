//! Pictures of results. Each is drawn as SVG, and a PNG is that SVG rendered.

mod charts;
mod dendrogram;
mod map;
mod page;
mod projection;

pub use charts::{class_sizes, time_spent};
pub use dendrogram::dendrogram;
pub use map::{Groups, map};
pub use page::Page;
pub use projection::{Place, places_of};
