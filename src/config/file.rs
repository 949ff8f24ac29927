//! Settings from a TOML file.

use std::path::{Path, PathBuf};

use super::Settings;
use crate::Result;
use crate::io::source::Source;
use crate::io::text::{self, Fault};
use crate::progress::Silent;

impl Settings {
    /// Reads a config, whose paths are relative to it. `overrides` are as for [`Self::merged`].
    pub fn read(path: &Path, overrides: toml::Table) -> Result<Self> {
        let text = Source::read(path, &Silent, |source| Ok(text::decode_lines(source.bytes())))?;
        let config: Self = toml::from_slice(&text).map_err(|error| {
            let hint = "`k` goes under [points], and `parts` under [devices]";
            let cause = error
                .message()
                .replace("there are no fields", hint)
                .replace("expected `queries`", hint);
            Fault::new(error.span().map_or(0, |span| span.start), cause).into_error(path, &text)
        })?;
        let mut settings = config.merged(overrides.clone())?;
        let (mut no_queries, mut no_cluster) = (None, Default::default());
        let cluster = settings.cluster.as_mut().unwrap_or(&mut no_cluster);
        let paths: [(_, &mut Option<PathBuf>); _] = [
            ("path", &mut settings.input.path),
            ("queries", settings.knn.as_mut().map_or(&mut no_queries, |knn| &mut knn.queries)),
            ("seeds", &mut cluster.seeds),
            ("keep_names", &mut cluster.keep_names),
            ("output", &mut settings.run.output),
            ("partition_file", &mut settings.devices.partition_file),
            ("rendezvous", &mut settings.devices.rendezvous),
        ];
        for (_, named) in paths.into_iter().filter(|(key, _)| !overrides.contains_key(*key)) {
            *named = named.take().map(|named| path.parent().unwrap_or(path).join(named));
        }
        Ok(Self { config: Some(path.into()), ..settings })
    }
}
