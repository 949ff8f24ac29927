//! Writing the clusters of new points, from a saved result.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use serde_json::{Value, json};

use super::clustered::{Clustered, Supplied};
use crate::config::DeviceSettings;
use crate::io::guard;
use crate::io::result::TableFormat;
use crate::{NOISE, Progress, ReadOptions, Result};

#[derive(Args)]
pub struct PredictSettings {
    /// An .h5 result with clusters of points
    pub result: PathBuf,

    /// The new points, which are read as the result's points were
    pub new: PathBuf,

    /// Where their clusters go: .csv, .tsv or .parquet [default: only the summary]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// The result's own points [default: where they were]
    #[arg(long, value_name = "FILE")]
    pub points: Option<PathBuf>,

    #[command(flatten)]
    pub input: ReadOptions,

    #[command(flatten)]
    pub devices: DeviceSettings,
}

/// Returns the summary, which counts by the result's first cut.
pub fn predict(settings: &PredictSettings, progress: Arc<dyn Progress>) -> Result<Value> {
    let PredictSettings { result, new, output, points, input, devices } = settings;
    let inputs = || [result, new].into_iter().chain(points).map(PathBuf::as_path);
    let output = output.as_ref().map(|path| -> Result<_> {
        Ok((TableFormat::of(path)?, guard::destination(path, inputs())?))
    });
    let output = output.transpose()?;
    let clustered = Clustered::read(result, progress.clone())?;
    let (new, points) = (Supplied::File(new.clone()), points.clone().map(Supplied::File));
    let prediction = clustered.predict(new, points, input, devices.clone())?;
    if let Some((format, destination)) = output {
        format.write(&clustered.listing_of(&prediction), &destination, &*progress)?;
    }
    let (_, (labels, _)) = &prediction.cuts[0];
    let noise = labels.iter().filter(|&&it| it == NOISE).count();
    Ok(json!({ "new_points": labels.len(), "in_clusters": labels.len() - noise, "noise": noise }))
}
