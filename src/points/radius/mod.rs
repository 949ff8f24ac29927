//! Searches at one radius: the groups that close points make, and the close pairs.

mod by_lists;
mod groups;
mod in_tree;
mod pair_list;
mod pairs;
mod within;

pub use groups::{Grouping, Groups, groups, groups_of_sparse};
pub use pairs::{DevicePairs, check_radius, pairs, pairs_of_sparse};
