//! Every setting, once. A config, flags and keywords merge, and then resolve to a [`Spec`].

mod cluster;
mod devices;
mod file;
mod lists;
mod merge;
mod points;
mod settings;
mod task;

pub use cluster::{ClusterSettings, Method, Relabelling};
pub use devices::{Bytes, DeviceSettings};
pub use merge::{Keywords, given};
pub use points::{KnnSettings, PairsSettings, PointSettings};
pub use settings::{InputSettings, MstSettings, NoSettings, RunSettings, Settings};
pub use task::{Spec, Task};
