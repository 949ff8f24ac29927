//! Every setting, once. A config, flags and keywords merge, and then resolve to a [`Spec`].

mod devices;
mod file;
mod merge;
mod points;
mod settings;
mod task;

pub use devices::{Bytes, DeviceSettings};
pub use merge::{Keywords, given};
pub use points::{ClusterSettings, KnnSettings, Method, PairsSettings, PointSettings};
pub use settings::{InputSettings, MstSettings, NoSettings, RunSettings, Settings};
pub use task::{Spec, Task};
