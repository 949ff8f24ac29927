//! What a table's columns and cells mean, whatever its source, and delimited text as people save it.

pub mod cells;
mod columns;
mod edge_roles;
mod head;
mod headings;
pub mod lists;
mod networkx;
mod place_roles;
mod point_roles;
mod rows;
mod sample;
mod sheet;
mod spreadsheet_errors;

pub use columns::Columns;
pub use edge_roles::EdgeRoles;
pub use head::{Content, take_head};
pub use headings::{is_blank, is_key_a_column, names_rows};
pub use point_roles::{Form, PointRoles};
pub use rows::{Dialect, Row};
pub use sample::row_count as sampled_rows;
pub use sheet::{Chunk, Table};
