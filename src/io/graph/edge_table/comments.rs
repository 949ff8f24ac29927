//! What the opening comments of SNAP and KONECT files declare.

use crate::io::graph::stretch::Tally;
use crate::io::text::{Cursor, Fault, next_line};

#[derive(Default)]
pub struct Declared {
    pub is_graph: bool,
    /// KONECT numbers the two sides of a bipartite graph apart.
    pub is_bipartite: bool,
    /// The count, and the offset of its line.
    edges: Option<(u64, usize)>,
}

impl Declared {
    pub fn of(text: &[u8]) -> Self {
        let (mut declared, mut is_konect, mut line) = (Self::default(), false, 0);
        for number in 0.. {
            let mut cursor = Cursor::new(text, line);
            let count = |field| str::from_utf8(field).ok()?.parse::<u64>().ok();
            let edges = match (number, [(); 5].map(|()| cursor.field())) {
                (0, [b"%", kind @ (b"sym" | b"asym" | b"bip"), ..]) => {
                    (is_konect, declared.is_bipartite) = (true, kind == b"bip");
                    None
                }
                (1, [b"%", edges, ..]) if is_konect => count(edges),
                (_, [b"#", b"Nodes:", _, b"Edges:", edges]) => count(edges),
                (_, [[b'#' | b'%', ..], ..]) => None,
                _ => break,
            };
            declared.edges = declared.edges.or(edges.map(|edges| (edges, line)));
            declared.is_graph = is_konect || declared.edges.is_some();
            line = next_line(text, line);
        }
        declared
    }

    /// Some SNAP files count an edge once and list it both ways.
    pub fn check(
        &self,
        &Tally { records: rows, ascending, self_loops, .. }: &Tally,
    ) -> Result<(), Fault> {
        let Some((edges, line)) = self.edges.filter(|&(edges, _)| edges != rows) else {
            return Ok(());
        };
        if 2 * ascending + self_loops == rows && [ascending, rows - ascending].contains(&edges) {
            return Ok(());
        }
        let guess = if rows < edges { "it is probably cut off; if not, " } else { "" };
        Err(Fault::new(
            line,
            format!(
                "the header declares {edges} edges, but the file has {rows}; {guess}remove this line"
            ),
        ))
    }
}
