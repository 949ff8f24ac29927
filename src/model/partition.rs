//! A graph's vertices, dealt into parts.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    /// Parts may be empty.
    pub count: u32,
    /// The part of each vertex, below `count`.
    pub part: Vec<u32>,
}

impl Partition {
    pub fn from_parts(part: Vec<u32>) -> Self {
        Self { count: part.iter().max().map_or(1, |&last| last.saturating_add(1)), part }
    }

    #[inline]
    pub fn of(&self, vertex: u32) -> u32 {
        self.part[vertex as usize]
    }
}
