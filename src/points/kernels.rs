//! The bindings of kernels/points.

use crate::device::Module;

include!(concat!(env!("OUT_DIR"), "/points.rs"));

// SAFETY: `Rows` describes whole rows of an `Array`, a box has a side for each axis, and the result has
// room for the rows of its encoding.
pub const RECASTING: Module = unsafe { trust_recasting() };
// SAFETY: a tree's ids are an order of its rows, and each level is built after the one below. Queries
// have the tree's type and dimensions, and a filter has a value for each position or none. At one
// radius, parents are positions, and the pairs have the places that the same walk has counted.
pub const SPATIAL: Module = unsafe { trust_spatial() };
// SAFETY: a box has two faces for each axis, lists hold positions or `NONE` and have `k` places, pairs are
// of a domain's rows, and every group and component is in its table.
pub const DOMAINS: Module = unsafe { trust_domains() };
// SAFETY: every cell names one of the pivots, every turn one of the tiles, and every query has `k` places.
pub const CELLS: Module = unsafe { trust_cells() };
// SAFETY: every id is a row, the packed arrays have whole tiles, and `cleared` has a place for each
// query and turn of a stage.
pub const TILES: Module = unsafe { trust_tiles() };
// SAFETY: lists hold positions or `NONE`, and every array has a place for each position. No two edges
// tie, so the hooks close no cycle.
pub const SPANNING: Module = unsafe { trust_spanning() };
// SAFETY: a sparse row's ends are among its entries, the postings are sorted and hold positions, the sizes come
// in whole groups, and each query has `k` places and a cursor for each of its entries.
pub const INVERTED: Module = unsafe { trust_inverted() };
// SAFETY: every order lists points of its side, meetings lie within the orders, sketches have whole chunks,
// and the arrays by point have a place for each. There are two places of offers for each hit.
pub const SKETCHES: Module = unsafe { trust_sketches() };
