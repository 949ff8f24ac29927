//! Pictures of results. Each is drawn as SVG, and a PNG is that SVG rendered.

mod charts;
mod condensed;
mod dendrogram;
mod forces;
mod groups;
mod layout;
mod map;
mod names;
mod page;
mod pixels;
mod projection;
mod shapes;
mod stacks;

pub use charts::{class_sizes, time_spent};
pub use condensed::condensed_tree;
pub use dendrogram::dendrogram;
pub use groups::Groups;
pub use layout::tree_layout;
pub use map::Map;
pub use page::Page;
pub use projection::{Place, Projection, has_places};
pub use stacks::Stacks;
