//! Seeded graphs and point sets.

mod dice;
mod graphs;
mod points;
mod recipe;

use recipe::Kind;
pub use recipe::Recipe;
