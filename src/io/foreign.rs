//! Formats that we do not read, and what to do with them.

use std::path::Path;

use super::compression::content_extension;
use super::options::ReadOptions;
use crate::Error;

const FORMATS: [(&[&str], &str); 6] = [
    (&["xlsx", "xlsm", "xls", "ods", "numbers"], "save the sheet as CSV"),
    (
        &["parquet", "feather", "arrow", "json", "pkl", "pickle", "rds", "rdata"],
        "save the table as CSV",
    ),
    (&["mat"], "save the matrix as CSV, with MATLAB's writematrix"),
    (&["tar", "tgz", "zip", "7z", "rar"], "unpack it, and give the file that you mean"),
    (&["gml", "graphml", "gexf", "dot", "gv"], "export its edges as CSV"),
    (&["net", "paj"], "export the Pajek graph's edges as CSV"),
];

/// Such a file fails as a table, with a message that is beside the point. The name is looked at
/// only then, since a table may have any.
pub fn explain(path: &Path, settings: &ReadOptions, error: Error) -> Error {
    let extension = content_extension(path).unwrap_or_default();
    match FORMATS.iter().find(|(extensions, _)| extensions.contains(&&*extension)) {
        Some((_, advice)) if settings.format.is_none() && matches!(error, Error::Input { .. }) => {
            Error::input(path, format!(".{extension} files are not read; {advice}"))
        }
        _ => error,
    }
}
