//! Telling graph formats apart.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{dimacs, egr};
use crate::io::compression::{Compression, content_extension};
use crate::io::source::Source;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// DIMACS text: `p sp`, `p edge`, `p col` or `p tw`
    Dimacs,
    /// Binary CSR of the ECL suite
    Egr,
}

const EXTENSIONS: [(&str, Format); 3] =
    [("gr", Format::Dimacs), ("dimacs", Format::Dimacs), ("egr", Format::Egr)];

/// Other tools expect `p edge` under these, which is not what gets written.
const INPUT_EXTENSIONS: [(&str, Format); 2] = [("col", Format::Dimacs), ("clq", Format::Dimacs)];

impl Format {
    pub fn of_output(path: &Path) -> Result<Self> {
        Self::named(path, &EXTENSIONS).ok_or_else(|| {
            Error::Usage(format!(
                "cannot tell a graph format from the name {}; end it in one of .{}, and add one \
                 of .{} to compress it",
                path.display(),
                EXTENSIONS.map(|(extension, _)| extension).join(", ."),
                Compression::ALL.map(Compression::extension).join(", ."),
            ))
        })
    }

    /// By extension, or else by content, as for a pipe.
    pub(super) fn of_input(source: &Source) -> Result<Self> {
        let (path, bytes) = (source.path(), source.bytes());
        Self::named(path, &EXTENSIONS)
            .or_else(|| Self::named(path, &INPUT_EXTENSIONS))
            .or_else(|| egr::has_egr_layout(bytes).then_some(Self::Egr))
            .or_else(|| dimacs::has_problem_line(bytes).then_some(Self::Dimacs))
            .ok_or_else(|| {
                let cause = "neither its name nor its content tells the graph format; give \
                             --format dimacs or --format egr";
                Error::input(path, cause)
            })
    }

    fn named(path: &Path, extensions: &[(&str, Self)]) -> Option<Self> {
        let extension = content_extension(path)?;
        extensions.iter().find(|(known, _)| *known == extension).map(|&(_, format)| format)
    }
}
