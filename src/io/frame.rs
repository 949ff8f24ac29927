//! Data frames and other typed tables, whose columns have the roles that they would have as text.

use serde::Serialize;

use super::format::Format;
use super::options::{CommentMarks, Delimiter, ReadOptions};
use super::table::{Columns, Table};
use super::text::Text;
use super::wanted::Wanted;
use crate::message::Message;
use crate::{Error, Result};

/// As many as are sampled of a text.
pub const SAMPLED_ROWS: usize = 100;

/// What a data frame holds, and in which of its columns.
#[derive(Serialize)]
#[serde(untagged)]
pub enum FrameRoles {
    /// Each row is an edge.
    Edges {
        /// The source and the target.
        ends: [usize; 2],
        /// Without it, every weight is 1.
        weight: Option<usize>,
        /// The roles in words.
        read_as: String,
    },
    /// Each row is a point.
    Points {
        /// The points' names.
        name: Option<usize>,
        /// In their order.
        coordinates: Vec<usize>,
        /// The roles in words.
        read_as: String,
    },
}

impl FrameRoles {
    /// `csv` is the frame's headings and first rows.
    pub(crate) fn of(csv: &str, options: &ReadOptions, wanted: Wanted) -> Result<Self> {
        let roles = Self::of_csv(csv.as_bytes(), options, wanted);
        let mut roles = roles.map_err(|cause| Error::input("the data frame".as_ref(), cause))?;
        let are_points = matches!(roles, Self::Points { .. });
        options.check_apply_to(Format::Table, are_points)?;
        options.check_suit(if let Wanted::Points(metric) = wanted { metric } else { None })?;
        let (Self::Edges { read_as, .. } | Self::Points { read_as, .. }) = &mut roles;
        read_as.insert_str(0, "data frame: ");
        Ok(roles)
    }

    /// The headings, and then the first rows.
    pub(super) fn of_rows<'a>(
        rows: impl Iterator<Item = Vec<&'a [u8]>>,
        options: &ReadOptions,
        wanted: Wanted,
    ) -> Result<Self, Message> {
        Self::of_csv(&as_csv(rows)?, options, wanted)
    }

    /// Whether such rows are plainly edges.
    pub(super) fn are_edges<'a>(
        rows: impl Iterator<Item = Vec<&'a [u8]>>,
        options: &ReadOptions,
    ) -> Result<bool, Message> {
        with_columns(&as_csv(rows)?, options, |columns| Ok(columns.holds_edges()))
    }

    fn of_csv(csv: &[u8], options: &ReadOptions, wanted: Wanted) -> Result<Self, Message> {
        with_columns(csv, options, |columns| Self::of_columns(columns, wanted))
    }

    fn of_columns(columns: &Columns, wanted: Wanted) -> Result<Self, Message> {
        let wanted = match wanted {
            Wanted::Either
                if columns.options.mean_graph().unwrap_or_else(|| columns.holds_edges()) =>
            {
                Wanted::Graph(Some(Default::default()))
            }
            Wanted::Either => Wanted::Points(None),
            wanted => wanted,
        };
        match wanted {
            Wanted::Graph(goal) => columns
                .edge_roles(goal.is_some(), false)
                .map(|it| Self::Edges { ends: it.ends, weight: it.weight, read_as: it.read_as }),
            Wanted::Points(metric) => columns.point_roles(metric, None).map(|it| Self::Points {
                name: it.name,
                coordinates: it.coordinates,
                read_as: it.read_as,
            }),
            _ => Err("only a sparse matrix has columns and rows to colour".into()),
        }
    }
}

fn as_csv<'a>(mut rows: impl Iterator<Item = Vec<&'a [u8]>>) -> Result<Vec<u8>, String> {
    let mut csv = csv::Writer::from_writer(Vec::new());
    rows.try_for_each(|row| csv.write_record(row)).map_err(|error| error.to_string())?;
    csv.into_inner().map_err(|error| error.to_string())
}

fn with_columns<T>(
    csv: &[u8],
    options: &ReadOptions,
    work: impl FnOnce(&Columns) -> Result<T, Message>,
) -> Result<T, Message> {
    let options = ReadOptions {
        delimiter: Some(Delimiter::Comma),
        comments: Some(CommentMarks::None),
        ..options.clone()
    };
    let text = Text { path: "".as_ref(), bytes: csv.into(), sheet: None };
    let mut table = Table::open(&text, &options);
    table.take_rows(0, true).map_err(|fault| fault.cause)?;
    work(&Columns::of(&table))
}
