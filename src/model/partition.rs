//! A graph's vertices, dealt into parts.

/// A graph's vertices, dealt into parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// The number of parts, some of which may be empty.
    pub count: u32,
    /// The part of each vertex, below `count`.
    pub part: Vec<u32>,
}

impl Partition {
    /// With as many parts as these numbers need.
    pub fn from_parts(part: Vec<u32>) -> Self {
        Self { count: part.iter().max().map_or(1, |&last| last.saturating_add(1)), part }
    }

    #[inline]
    pub(crate) fn of(&self, vertex: u32) -> u32 {
        self.part[vertex as usize]
    }

    pub(crate) fn fits(&self, vertices: u32) -> bool {
        self.part.len() == vertices as usize
            && super::first_where(&self.part, |part| part >= self.count).is_none()
    }
}
