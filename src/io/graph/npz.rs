//! SciPy's sparse .npz: a zip archive of .npy arrays. Each stored entry is an arc.

use super::arcs::{Arcs, Entries};
use super::columns::{exact_doubles, indices, integers, weights};
use crate::io::array::{Array, Values};
use crate::io::limits;
use crate::io::npy::Npy;
use crate::io::npz::Archive;
use crate::message::{Message, quoted};
use crate::model::Labels;

pub fn read(bytes: &[u8]) -> Result<Arcs, Message> {
    let ([rows, columns], u, v) = read_entries(bytes)?;
    Arcs::check_square(rows.into(), columns.into())?;
    let weights = weights(Archive::open(bytes)?.array("data")?, "data")?;
    Ok(Arcs { vertex_count: rows, labels: Labels::Consecutive { first_id: 0 }, u, v, weights })
}

/// The entries with their values.
pub fn read_values(bytes: &[u8]) -> Result<(Entries, Vec<f64>), Message> {
    let values = exact_doubles(&weights(Archive::open(bytes)?.array("data")?, "data")?)?;
    Ok((read_places(bytes)?, values))
}

/// Each row and each column is to become a vertex.
pub fn read_entries(bytes: &[u8]) -> Result<Entries, Message> {
    let entries @ ([rows, columns], ..) = read_places(bytes)?;
    limits::check_sizes(rows.max(columns).into(), 0)?;
    Ok(entries)
}

fn read_places(bytes: &[u8]) -> Result<Entries, Message> {
    let archive = Archive::open(bytes)?;
    // Stored as bytes or as UTF-32.
    let mut layout = Npy::open(&archive.member("format")?)?.data.to_vec();
    layout.retain(|&byte| byte != 0);
    let &[rows, columns] = &indices(archive.array("shape")?, "shape", u32::MAX)?[..] else {
        return Err("the array does not have two dimensions".into());
    };

    let ends = |name: &str, count| Ok::<_, Message>(indices(archive.array(name)?, name, count)?);
    let (u, v) = match &layout[..] {
        b"coo" => match archive.array("coords") {
            Ok(coords) => {
                let Array { values: Values::Integers(all), is_column_major, shape, .. } = coords
                else {
                    return Err("`coords` does not hold integers".into());
                };
                if shape.len() != 2 || shape[0] != 2 {
                    return Err(
                        format!("`coords` must have two rows, but its shape is {shape:?}").into()
                    );
                }
                let (side_step, step) = if is_column_major { (1, 2) } else { (shape[1], 1) };
                let side = |side: usize| {
                    let values = Values::Integers(
                        (0..shape[1]).map(|it| all[side * side_step + it * step]).collect(),
                    );
                    indices(
                        Array { shape: vec![shape[1]], is_column_major, values, are_bytes: false },
                        "coords",
                        [rows, columns][side],
                    )
                };
                (side(0)?, side(1)?)
            }
            Err(_) => (ends("row", rows)?, ends("col", columns)?),
        },
        b"csr" | b"csc" => {
            let (majors, minors) = if layout == b"csr" { (rows, columns) } else { (columns, rows) };
            let minor = ends("indices", minors)?;
            let major = expand_offsets(archive.array("indptr")?, majors, minor.len())?;
            if layout == b"csr" { (major, minor) } else { (minor, major) }
        }
        other => {
            return Err(format!(
                "the layout {} is not read; save it as csr, csc or coo, after `eliminate_zeros()` \
                 if its zeros are padding",
                quoted(other)
            )
            .into());
        }
    };
    Ok(([rows, columns], u, v))
}

/// The row of each entry.
fn expand_offsets(offsets: Array, rows: u32, entries: usize) -> Result<Vec<u32>, String> {
    let offsets = integers(offsets, "indptr")?;
    let is_sound = offsets.len() == rows as usize + 1
        && (offsets[0], offsets[rows as usize]) == (0, entries as i64)
        && offsets.is_sorted();
    if !is_sound {
        return Err(format!("`indptr` does not rise from 0 to {entries} over {rows} rows"));
    }
    let mut major = Vec::with_capacity(entries);
    (0..rows).zip(&offsets[1..]).for_each(|(row, &end)| major.resize(end as usize, row));
    Ok(major)
}
