//! Data frames, whose columns have the roles that they would have in a file.

use serde::Serialize;

use super::graph::Arcs;
use super::options::{CommentMarks, Delimiter, ReadOptions};
use super::table::{Columns, Table};
use super::text::Text;
use super::{Format, Wanted};
use crate::progress::Silent;
use crate::{Error, Graph, Labels, Result, Weights};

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
        let as_csv = ReadOptions {
            delimiter: Some(Delimiter::Comma),
            comments: Some(CommentMarks::None),
            ..options.clone()
        };
        let text = Text { path: "the data frame".as_ref(), bytes: csv.as_bytes().into() };
        let mut table = Table::open(&text, &as_csv);
        table.take_rows(0, true).map_err(|fault| Error::refused(fault.cause))?;
        let columns = Columns::of(&table);
        let wanted = match wanted {
            Wanted::Either if options.mean_graph().unwrap_or_else(|| columns.holds_edges()) => {
                Wanted::Graph(Some(Default::default()))
            }
            Wanted::Either => Wanted::Points(None),
            wanted => wanted,
        };
        options.check_apply_to(Format::Table, matches!(wanted, Wanted::Points(_)))?;
        if let Wanted::Points(metric) = wanted {
            options.check_suit(metric)?;
        }
        let described = |roles: String| format!("data frame: {roles}");
        let roles = match wanted {
            Wanted::Graph(goal) => columns.edge_roles(goal.is_some(), false).map(|it| {
                Self::Edges { ends: it.ends, weight: it.weight, read_as: described(it.read_as) }
            }),
            Wanted::Points(metric) => columns.point_roles(metric, None).map(|it| Self::Points {
                name: it.name,
                coordinates: it.coordinates,
                read_as: described(it.read_as),
            }),
            _ => Err("only a sparse matrix has columns and rows to colour".into()),
        };
        roles.map_err(|cause| Error::input(text.path, cause))
    }
}

impl Graph<'static> {
    /// A graph whose vertices are the distinct ids, as if it were read from a table.
    pub fn between_ids(u: &[i64], v: &[i64], weights: Weights<'static>) -> Result<Self> {
        Arcs::check_lengths([u.len(), v.len(), weights.len()])
            .and_then(|()| Arcs::between_wide_ids(u, v, weights)?.into_graph(&Silent))
            .map_err(Error::refused)
    }

    /// The same for names, which may repeat. The ends are positions among them.
    pub fn between_names(
        names: Vec<String>,
        [u, v]: [Vec<u32>; 2],
        weights: Weights<'static>,
    ) -> Result<Self> {
        if let Some(end) = u.iter().chain(&v).find(|&&end| end as usize >= names.len()) {
            return Err(Error::refused(format!("there is no name number {end}")));
        }
        let (vertex_count, labels) = (names.len() as u32, Labels::Consecutive { first_id: 0 });
        let mut arcs = Arcs { vertex_count, labels, u, v, weights };
        arcs.number_by(names);
        arcs.into_graph(&Silent).map_err(Error::refused)
    }
}
