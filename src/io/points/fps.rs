//! Fingerprints in chemfp's FPS format: a header of `#` lines, then lines of hexadecimal digits, a tab and a name.

use half::f16;
use rayon::prelude::*;

use super::matrix::Matrix;
use crate::io::table::cells;
use crate::io::text::{Comments, Cursor, Fault, Text, next_line};
use crate::memory;
use crate::message::quoted;

const COMMENTS: Comments = Comments(*b"##");

pub fn read(text: &Text) -> Result<Matrix, Fault> {
    let all = &text.bytes[..];
    let line_at = |offset: usize| all[offset..next_line(all, offset)].trim_ascii_end();
    let digits_at = |offset: usize| Cursor::new(all, offset).field();
    let offsets = Vec::from_iter(Cursor::new(all, 0).record_offsets(COMMENTS));
    let &first = offsets.first().ok_or_else(|| Fault::new(0, "there are no fingerprints"))?;
    let bits =
        declared_bits(&all[..first])?.unwrap_or(4 * digits_at(first).len().next_multiple_of(2));
    let width = bits.div_ceil(8);
    let is_of_other_length = |&&offset: &&usize| digits_at(offset).len() != 2 * width;
    if let Some(&offset) = offsets.par_iter().find_first(is_of_other_length) {
        let found = digits_at(offset).len();
        let cause = format!(
            "a fingerprint of {bits} bits has {} hexadecimal digits, and this has {found} characters",
            2 * width
        );
        return Err(Fault::new(offset, cause));
    }
    memory::ensure_fits("the fingerprints", 3 * (offsets.len() * width) as u128)
        .map_err(|it| Fault::new(0, it))?;

    let mut values = vec![f16::ZERO; offsets.len() * width];
    let read_row = |(row, &offset): (&mut [f16], &usize)| {
        let (digits, rest) = line_at(offset).split_at(2 * width);
        for (place, (value, pair)) in row.iter_mut().zip(digits.as_chunks::<2>().0).enumerate() {
            let [Some(high), Some(low)] = pair.map(|digit| char::from(digit).to_digit(16)) else {
                return Err(Fault::new(
                    offset,
                    format!("{} is no pair of hexadecimal digits", quoted(pair)),
                ));
            };
            if (16 * high + low) >> (bits - 8 * place).min(8) != 0 {
                return Err(Fault::new(
                    offset,
                    format!("a bit is set beyond the {bits} that the header declares"),
                ));
            }
            // The first of a byte's bits is its lowest.
            *value = ((16 * high + low) as u8).reverse_bits().into();
        }
        match rest.trim_ascii_start().split(|&byte| byte == b'\t').next().unwrap_or_default() {
            [] => Err(Fault::new(
                offset,
                "the fingerprint has no name after it; the file may be cut off",
            )),
            name => cells::name(name).map(str::to_owned).map_err(|why| Fault::new(offset, why)),
        }
    };
    let names: Vec<_> = values.par_chunks_mut(width).zip(&offsets).map(read_row).collect();
    Ok(Matrix {
        row_names: names.into_iter().collect::<Result<_, _>>()?,
        packed_columns: Some(bits),
        ..Matrix::new(values.into(), width, format!("fps: fingerprints of {bits} bits"))
    })
}

fn declared_bits(header: &[u8]) -> Result<Option<usize>, Fault> {
    const KEY: &[u8] = b"#num_bits=";
    let Some(offset) = memchr::memmem::find(header, KEY) else { return Ok(None) };
    let count =
        Cursor::new(header, offset + KEY.len()).count().filter(|it| (1..1 << 31).contains(it));
    count
        .map(|it| Some(it as usize))
        .ok_or_else(|| Fault::new(offset, "`num_bits` is no count above 0"))
}
