//! A part number a line, as gpmetis writes them.

use crate::io::fields::push_integer;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::{Partition, Progress, Result};

pub fn write(
    partition: &Partition,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    write_pieces(destination, b"", partition.part.len(), progress, |vertices, out| {
        for &part in &partition.part[vertices] {
            push_integer(out, part);
            out.push(b'\n');
        }
    })
}
