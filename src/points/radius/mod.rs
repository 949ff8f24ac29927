//! Searches at one radius: the groups that close points make, and the close pairs.

mod borders;
mod by_lists;
mod groups;
mod groups_in_domains;
mod guests;
mod in_tree;
mod meetings;
mod numbering;
mod pair_list;
mod pairs;
mod pairs_in_domains;
mod within;

pub use groups::{Grouping, groups, groups_of_sparse};
pub use numbering::Groups;
pub use pair_list::PairList;
pub use pairs::{DevicePairs, check_radius, pairs, pairs_of_sparse};
