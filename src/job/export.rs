//! Writing a saved result in another format.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::{Clustered, Supplied};
use crate::io::guard;
use crate::io::result::{self, Format, Table, TableFormat};
use crate::message::Advise;
use crate::{Error, Progress, Result};

#[derive(Args)]
pub struct ExportSettings {
    /// An .h5 result
    pub result: PathBuf,

    /// The file to write: .csv, .tsv, .parquet, .graphml, .nwk, .mtx or .part
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// What to write [default: what the job was asked for]
    #[arg(long, value_name = "WHAT")]
    pub table: Option<Table>,

    /// The result's own points, for the centres of a cluster summary [default: where they were]
    #[arg(long, value_name = "FILE")]
    pub points: Option<PathBuf>,
}

pub fn export(settings: &ExportSettings, shared: Arc<dyn Progress>) -> Result<()> {
    let (progress, inputs) = (&*shared, [&settings.result].into_iter().chain(&settings.points));
    let destination = guard::destination(&settings.output, inputs.map(PathBuf::as_path))?;
    if settings.table == Some(Table::ClusterSummary) {
        let (format, points) =
            (TableFormat::of(&settings.output)?, settings.points.clone().map(Supplied::File));
        let clustered = Clustered::read(&settings.result, shared.clone())?;
        return clustered.summary(points, |listing| format.write(listing, &destination, progress));
    }
    let format = Format::of(&settings.output)?;
    if format == Format::Hdf5 {
        return Err(Error::usage(
            "the result is HDF5 already; end the output's name in another format's extension",
        ));
    }
    let (results, provenance) = result::read_consistent(&settings.result)?;
    let mut tables = settings.table.map_or_else(|| results.tables(), |table| vec![table]);
    if settings.table.is_none() && format.holds(&tables).is_err() {
        // Most formats are meant for one of the result's parts.
        let all = [
            Table::Forest,
            Table::Neighbours,
            Table::Pairs,
            Table::Clusters,
            Table::Coloring,
            Table::Partition,
        ];
        let fitting = all.into_iter().filter(|&it| results.has(it) && format.holds(&[it]).is_ok());
        tables = Some(Vec::from_iter(fitting)).filter(|it| it.len() == 1).unwrap_or(tables);
    }
    format.holds(&tables).map_err(|limit| {
        let has = Vec::from_iter(tables.iter().map(|table| table.noun())).join(" and ");
        let cause = format!("{limit}, so it cannot take the {has}");
        Error::Usage(if tables.len() > 1 { cause.give("table", ()) } else { cause.into() })
    })?;
    result::write(&results, &tables, || provenance, format, &destination, progress)
}
