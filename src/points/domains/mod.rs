//! Searches of points that several workers share, or that one worker has no room for.
//!
//! Space is cut into domains. Each worker owns as many as the others, and takes them in turn. A point
//! searches its own domain first, and visits another only if that could hold a nearer point. So what
//! workers send each other follows the domains' surface, and not their volume.

mod halo;
mod links;
mod meetings;
mod neighbours;
mod owner;
mod results;
mod split;
mod tour;
mod tree;

pub use neighbours::{lists_by_id, lists_of_queries};
pub use owner::{Owner, in_domains};
pub use results::{Column, gathered};
pub use tree::tree_edges;
