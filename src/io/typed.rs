//! The typed columns of a Parquet or Arrow file, or of a folder of them.

use rayon::prelude::*;

use super::arrow::Arrow;
use super::folder::Chain;
use super::format::Format;
use super::frame::Source as Columns;
use super::options::ReadOptions;
use super::parquet::Parquet;
use super::source::{Source, in_order};
use super::table::is_key_a_column;
use crate::message::Message;
use crate::progress::Progress;
use crate::{Error, Result};

/// What `work` makes of the columns, which are wanted as points or as edges.
pub fn with_columns<T>(
    source: &Source,
    (format, options, is_points): (Format, &ReadOptions, bool),
    progress: &dyn Progress,
    work: impl FnOnce(&dyn Columns) -> Result<T, Message>,
) -> Result<T> {
    let expanded = in_order(source.files().par_iter().map(|it| it.expanded(progress)))?;
    let files = source.files().par_iter().zip(&expanded);
    let files = files.map(|(file, it)| Ok((file, open(it.as_ref().unwrap_or(file), format)?)));
    let columns = match in_order(files)? {
        files if files.is_empty() => open(source, format)?,
        files => Box::new(Chain::new(files, &|key| is_key_a_column(key, options, is_points))?),
    };
    let outcome = work(&*columns);
    progress.check().and(outcome.map_err(|cause| Error::input(source.path(), cause)))
}

fn open(file: &Source, format: Format) -> Result<Box<dyn Columns + '_>> {
    let refuse = |cause| Error::input(file.path(), cause);
    Ok(match format {
        Format::Arrow => Box::new(Arrow::open(file.bytes()).map_err(refuse)?),
        _ => Box::new(Parquet::open(file.bytes()).map_err(refuse)?),
    })
}
