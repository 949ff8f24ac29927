//! What this project's own program, Python module and tests use. It may change in any release.

pub use crate::api::{EdgeArrays, copy_to, matrix_on_host, sparse_points_on_host, weights_on_host};
pub use crate::cli::{main, out_of_memory, with_flags};
pub use crate::config::{
    ClusterSettings, DeviceSettings, InputSettings, Keywords, KnnSettings, MstSettings, NoSettings,
    PairsSettings, PointSettings, RunSettings, Settings,
};
pub use crate::device::{DeviceArray, ForeignArray, NumberKind};
pub use crate::engine::{Board, Rank};
pub use crate::io::listing::{Listing, Value as Cell};
pub use crate::io::result::Provenance;
pub use crate::io::{Data, Frame, FrameColumn, FrameInput, Wanted};
pub use crate::job::{
    Clustered, Given, Index, LazyProvenance, Meeting, Outcome, Saved, Supplied, is_quick,
    is_small_graph, is_small_set, run, solve, solve_own,
};

use crate::EngineBuilder;

/// Has an engine run the kernels that a T4 gets, on newer GPUs too.
pub fn with_oldest_kernels(mut builder: EngineBuilder, is_wanted: bool) -> EngineBuilder {
    builder.selector.oldest_kernels = is_wanted;
    builder
}
