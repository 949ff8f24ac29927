//! A job: its settings, and its course from input to result.

mod check;
mod clusters;
mod coloring;
mod config;
mod device_settings;
mod devices;
mod forest;
mod graph_job;
mod input;
mod picture;
mod places;
mod point_job;
mod point_settings;
mod run;
mod settings;
mod splitting;
mod summary;
mod transfer;

pub use crate::io::InputSettings;
pub use check::verify_saved;
pub use coloring::{ColorSettings, Effort};
pub use config::read_config;
pub use device_settings::{DeviceSettings, Gpus, Partitioner};
pub use picture::{Picture, PlotSettings, plot};
pub use point_settings::{ClusterSettings, Method, PointSettings};
pub use run::{Given, run, solve};
pub use settings::{MstSettings, NoSettings, RunSettings, Settings};
pub use summary::{Seconds, Summary};
pub use transfer::{write_graph, write_points};
