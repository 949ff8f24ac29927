//! Delimited text as people save it, for edges and for points.

pub mod cells;
mod columns;
mod head;
mod headings;
mod networkx;
mod roles;
mod rows;
mod sample;
mod sheet;

pub use columns::Columns;
pub use head::{Content, take_head};
pub use roles::{EdgeRoles, PointRoles};
pub use rows::{Dialect, Row};
pub use sheet::{Chunk, Table};
