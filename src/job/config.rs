//! Settings from a TOML file.

use std::path::Path;

use super::Settings;
use crate::Result;
use crate::io::source::Source;
use crate::io::text::{self, Fault};
use crate::progress::Silent;

/// Paths in the file are relative to it.
pub fn read_config(path: &Path) -> Result<Settings> {
    let source = Source::open(path, &Silent)?;
    let text = text::decode_lines(source.bytes());
    let mut settings: Settings = toml::from_slice(&text).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let hint = "`k` goes under [points], and `parts` under [devices]";
        Fault { offset, cause: error.message().replace("there are no fields", hint) }
            .into_error(path, &text)
    })?;
    let folder = path.parent().unwrap_or(Path::new(""));
    for named in [
        &mut settings.input.path,
        &mut settings.run.output,
        &mut settings.devices.partition_file,
        &mut settings.devices.rendezvous,
    ]
    .into_iter()
    .flatten()
    {
        *named = folder.join(&named);
    }
    Ok(settings)
}
