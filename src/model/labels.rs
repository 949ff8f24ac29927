//! The names that the input gave its vertices.

use std::fmt;
use std::ops::Range;

/// What an input called its vertices or points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Vertex `i` is called `first_id + i`.
    Consecutive {
        /// The name of vertex 0.
        first_id: i64,
    },
    /// A number for each vertex.
    Integers(Vec<i64>),
    /// A name for each vertex.
    Names(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label<'a> {
    Integer(i64),
    Name(&'a str),
}

impl Labels {
    pub(crate) fn of_ids(ids: Vec<i64>) -> Self {
        match ids.array_windows().all(|&[id, next]| id.checked_add(1) == Some(next)) {
            true => Self::Consecutive { first_id: ids.first().copied().unwrap_or(0) },
            false => Self::Integers(ids),
        }
    }

    pub(crate) fn of_range(&self, vertices: Range<usize>) -> Self {
        match self {
            Self::Consecutive { first_id } => {
                Self::Consecutive { first_id: first_id + vertices.start as i64 }
            }
            Self::Integers(ids) => Self::Integers(ids[vertices].into()),
            Self::Names(names) => Self::Names(names[vertices].into()),
        }
    }

    /// Consecutive ones fit any number of vertices.
    pub(crate) fn count(&self) -> Option<usize> {
        match self {
            Self::Consecutive { .. } => None,
            Self::Integers(ids) => Some(ids.len()),
            Self::Names(names) => Some(names.len()),
        }
    }

    /// Whether they only count the vertices, from 0 or from 1.
    pub(crate) fn are_positions(&self) -> bool {
        matches!(self, Self::Consecutive { first_id: 0 | 1 })
    }

    pub(crate) fn of(&self, vertex: u32) -> Label<'_> {
        match self {
            Self::Consecutive { first_id } => Label::Integer(first_id + i64::from(vertex)),
            Self::Integers(ids) => Label::Integer(ids[vertex as usize]),
            Self::Names(names) => Label::Name(&names[vertex as usize]),
        }
    }
}

impl fmt::Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(id) => id.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}
