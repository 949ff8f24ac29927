//! Searches of points that several workers share, or that one worker has no room for.
//!
//! Space is cut into domains. Each worker owns as many as the others, and takes them in turn. A point
//! searches its own domain first, and visits another only if that could hold a nearer point. So what
//! workers send each other follows the domains' surface, and not their volume.
//!
//! What a worker knows of its points lies in [spills](crate::device::Spill), so that its device does
//! nearly all the work and holds only one domain.

mod boxes;
mod components;
mod dealing;
mod doubts;
mod halo;
mod neighbours;
mod owner;
mod party;
mod results;
mod rounds;
mod route;
mod split;
mod tour;
mod tree;
mod turns;

pub use neighbours::{lists_by_id, lists_of_queries};
pub use owner::{Owner, Resident};
pub use party::Party;
pub use results::Column;
pub use route::Arrivals;
pub use split::{Demand, Split, in_domains};
pub use tree::tree_edges;
