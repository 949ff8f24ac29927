//! The summary of a saved result's clusters, and the clusters of new points.

use std::path::PathBuf;
use std::sync::Arc;

use mst_cluster::internal::{Cell, Clustered, Given, Listing, Settings, Supplied};
use mst_cluster::{Error, Progress, Result};
use pyo3::prelude::*;

use crate::background;
use crate::inputs::NamedInput;
use crate::job::Job;
use crate::outputs::{Memory, Provenance, vector};

/// A result's file, and what it said of itself when it was loaded.
type Loaded = (PathBuf, Py<Provenance>);

/// Each with its heading.
type Columns = Vec<(String, Values)>;

#[derive(IntoPyObject)]
pub enum Values {
    Numbers(Memory),
    Texts(Vec<Option<String>>),
}

fn read<'a>((path, loaded): &'a Loaded, progress: Arc<dyn Progress>) -> Result<Clustered<'a>> {
    let clustered = Clustered::read(path, progress)?;
    if clustered.saved.provenance.summary() != loaded.get().0.summary() {
        let cause =
            format!("{} has been replaced since it was loaded; load it again", path.display());
        return Err(Error::Refused(cause.into()));
    }
    Ok(clustered)
}

fn supplied<'a>(input: &'a NamedInput, settings: &Settings) -> Result<Supplied<'a>> {
    Ok(match (input.lend(settings)?, input.path()) {
        (Given::Named, Some(path)) => Supplied::File(path),
        (given, _) => Supplied::InMemory(given),
    })
}

fn columns_of(listing: &Listing) -> Columns {
    let columns = listing.columns.iter().map(|column| {
        let cells = || (0..listing.rows).map(&column.value);
        let integer = |cell| if let Cell::Integer(it) = cell { Some(it) } else { None };
        let number = |cell| match cell {
            Cell::Integer(it) => it as f64,
            Cell::Decimal(it) => it,
            _ => f64::NAN,
        };
        let text = |cell| {
            if let Cell::Text(it) | Cell::Bytes(it) = cell { Some(str::to_owned(it)) } else { None }
        };
        let values = match column.example {
            Cell::Integer(_) if let Some(all) = cells().map(integer).collect() => {
                Values::Numbers(vector::<i64>(all))
            }
            Cell::Integer(_) | Cell::Decimal(_) => {
                Values::Numbers(vector(cells().map(number).collect()))
            }
            _ => Values::Texts(cells().map(text).collect()),
        };
        (column.name.clone(), values)
    });
    columns.collect()
}

/// `job` is a search under the result's metric.
#[pyfunction]
pub fn cluster_summary(
    py: Python,
    result: Loaded,
    job: &Job,
    points: Option<NamedInput>,
) -> PyResult<Columns> {
    let settings = job.0.clone();
    background::run(py, settings.threads(), move |progress| {
        let points = points.as_ref().map(|it| supplied(it, &settings)).transpose()?;
        read(&result, progress)?.summary(points, |listing| Ok(columns_of(listing)))
    })
}

/// The labels of each cut, and the table that the command line writes.
#[pyfunction]
pub fn predict(
    py: Python,
    result: Loaded,
    job: &Job,
    new: NamedInput,
    points: Option<NamedInput>,
) -> PyResult<(Vec<Memory>, Columns)> {
    let settings = job.0.clone();
    background::run(py, settings.threads(), move |progress| {
        let points = points.as_ref().map(|it| supplied(it, &settings)).transpose()?;
        let (clustered, new) = (read(&result, progress)?, supplied(&new, &settings)?);
        let prediction =
            clustered.predict(new, points, &settings.input.options, settings.devices.clone())?;
        let table = columns_of(&clustered.listing_of(&prediction));
        Ok((prediction.cuts.into_iter().map(|(_, (labels, _))| vector(labels)).collect(), table))
    })
}
