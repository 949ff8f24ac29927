//! Formats that we do not read, and what to do with them.

use std::path::Path;

use super::compression::content_extension;
use super::options::ReadOptions;
use crate::Error;

const FORMATS: [(&[&str], &str); 10] = [
    (&["xls", "xlsb", "ods", "numbers"], "save the sheet as .xlsx or CSV"),
    (
        &["feather", "arrow", "json", "pkl", "pickle"],
        "load the table in pandas, and save it with to_parquet",
    ),
    (&["rds", "rdata"], "load the table in R, and save it with write.csv"),
    (&["mat"], "save the matrix as CSV, with MATLAB's writematrix"),
    (&["tar", "tgz", "zip", "7z", "rar"], "unpack it, and give the file that you mean"),
    (&["gml"], "convert it with NetworkX: nx.write_graphml(nx.read_gml(FILE), 'graph.graphml')"),
    (&["gexf"], "export it from Gephi as GraphML"),
    (
        &["dot", "gv"],
        "convert it with Graphviz: gv2gml, and then NetworkX's read_gml and write_graphml",
    ),
    (
        &["net", "paj"],
        "convert the Pajek file with NetworkX: nx.write_graphml(nx.read_pajek(FILE), 'graph.graphml')",
    ),
    (
        &["nwk", "newick", "nex"],
        "Newick is only written; give the profiles or distances that the tree was made from",
    ),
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
