//! DIMACS coordinate files (`.co`): `p aux sp co VERTICES`, then `v ID X Y` for each vertex.

use rayon::prelude::*;

use super::source::Source;
use super::text::{Comments, Cursor, Fault, Text, split_at_lines};
use crate::{Error, Result};

/// The header says nothing that the caller does not know.
const SKIPPED: Comments = Comments(*b"cp");

/// Each vertex's x and y, by its id from 1.
pub fn read(source: &Source, vertices: usize) -> Result<Vec<[f64; 2]>> {
    let text = Text::of(source, None)?;
    let parse = |range: std::ops::Range<usize>| {
        let (mut cursor, mut rows) =
            (Cursor::new(&text.bytes[..range.end], range.start), Vec::new());
        while cursor.seek_record(SKIPPED) {
            let start = cursor.offset();
            let id = cursor
                .take_tag(b'v')
                .then(|| cursor.count())
                .flatten()
                .filter(|id| (1..=vertices as u64).contains(id));
            let place = [(); 2].map(|()| {
                cursor
                    .number()
                    .ok()
                    .and_then(|number| number.exact_f64())
                    .filter(|value| value.is_finite())
            });
            match (id, place) {
                (Some(id), [Some(x), Some(y)]) => rows.push((id as usize - 1, [x, y])),
                _ => {
                    return Err(Fault::new(
                        start,
                        format!("expected `v ID X Y`, with an id from 1 to {vertices}"),
                    ));
                }
            }
            cursor.skip_line();
        }
        Ok(rows)
    };
    let mut places = vec![[f64::NAN; 2]; vertices];
    for rows in split_at_lines(&text.bytes, 0).into_par_iter().map(parse).collect::<Vec<_>>() {
        rows.map_err(|fault| text.error(fault))?
            .into_iter()
            .for_each(|(vertex, place)| places[vertex] = place);
    }
    match places.iter().position(|place| place[0].is_nan()) {
        Some(vertex) => Err(Error::input(
            source.path(),
            format!("vertex {} of {vertices} has no coordinates", vertex + 1),
        )),
        None => Ok(places),
    }
}
