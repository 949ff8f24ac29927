//! What every step of a job has at hand.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use super::dealing::Layout;
use super::{Summary, host_memory};
use crate::config::{Settings, Spec};
use crate::engine::Link;
use crate::io::Wanted;
use crate::io::attributes::Attribute;
use crate::io::output_folder::is_folder;
use crate::io::result::KeptColumns;
use crate::stream::Comparison;
use crate::{Progress, Result};

/// The input's columns that a result keeps, with a cell for each row of the input.
#[derive(Default)]
pub struct InputColumns {
    pub of_points: Vec<Attribute>,
    pub of_edges: Vec<Attribute>,
    /// Those of GraphML's nodes, after the column that names them.
    pub of_nodes: Vec<Attribute>,
    /// Those of a result that is cut again.
    pub earlier: KeptColumns,
}

pub struct Job<'a> {
    pub settings: &'a Settings,
    pub spec: Spec,
    pub link: Option<Link>,
    pub progress: Arc<dyn Progress>,
    pub summary: Summary,
    /// Those that the output keeps, from when they are read until the results have them.
    pub columns: InputColumns,
    pub start: Instant,
    /// Which rows each rank's caller gave, if they give their own.
    pub layout: Option<Layout>,
    /// Of a file that ranks share, until the result needs its fingerprint.
    pub comparison: Cell<Option<Comparison>>,
}

impl<'a> Job<'a> {
    pub fn new(
        settings: &'a Settings,
        link: Option<Link>,
        progress: Arc<dyn Progress>,
    ) -> Result<Self> {
        let (start, mut spec) = (Instant::now(), settings.resolve(progress.clone())?);
        spec.engine.selector.link = link.clone();
        if matches!(spec.wanted, Wanted::Points(_) | Wanted::Either) {
            spec.engine.selector.cpu_memory = host_memory::for_cpu_workers(settings);
        }
        Ok(Self {
            settings,
            spec,
            link,
            progress,
            summary: Summary::default(),
            start,
            layout: None,
            comparison: None.into(),
            columns: Default::default(),
        })
    }

    /// Whether this process writes the result.
    pub fn leads(&self) -> bool {
        self.link.as_ref().is_none_or(|link| link.rank() == 0)
    }

    /// Whether no rank needs the lists or the labels of other ranks' points.
    pub fn keeps_own_rows(&self) -> bool {
        let run = &self.settings.run;
        !run.verify
            && !self.spec.relabelling.is_wanted()
            && run.output.as_deref().map_or(self.layout.is_some(), is_folder)
    }

    /// Fails unless every rank gives the same `value`.
    pub fn agree(&self, what: &str, value: impl FnOnce() -> serde_json::Value) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), |link| link.agree(what, value()))
    }
}
