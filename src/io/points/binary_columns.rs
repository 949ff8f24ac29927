//! Typed columns whose cells are the bytes of packed bits.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use half::f16;

use crate::io::frame::FrameReader;
use crate::io::options::Column;
use crate::io::table::cells::Kind;
use crate::io::table::{Columns, Form, PointRoles};
use crate::message::{Advise, Message};
use crate::model::{Coordinates, Metric};

/// As long as a UUID.
const ID_BYTES: usize = 16;

/// Notes the binary columns that hold bits. Unless the user says so, those that hold text or UUIDs do not.
pub fn find(
    frame: &FrameReader,
    columns: &mut Columns,
    metric: Option<Metric>,
) -> Result<(), Message> {
    let options = columns.options;
    if !matches!(metric, Some(Metric::Jaccard | Metric::Hamming))
        || options.packed_bits == Some(false)
    {
        return Ok(());
    }
    let (name, chosen) = (
        columns.find(&options.name_column)?,
        Column::find_all(&options.columns, &columns.names, columns.width())?,
    );
    for column in
        columns.free()?.into_iter().filter(|&it| Some(it) != name && is_binary(frame.data_type(it)))
    {
        let mut first = [Vec::new()];
        frame.fill(&[column], 0..1, (&mut first, 1), |(): &mut (), _, arrays, to| {
            to[0] = bytes_of(&arrays[0], 0).unwrap_or_default().to_vec();
            Ok::<_, Message>(())
        })?;
        let is_text = str::from_utf8(&first[0]).is_ok_and(|it| !it.contains(char::is_control));
        let may_be_other = is_text || first[0].len() == ID_BYTES;
        let is_meant =
            options.packed_bits == Some(true) && (!chosen.is_empty() || columns.width() == 1);
        if !first[0].is_empty() && (!may_be_other || is_meant) {
            columns.kinds[column] = Kind::List;
            columns.packed.push((column, first[0].len()));
        }
    }
    Ok(())
}

/// The bytes of all rows, unless the coordinates are no such columns.
pub fn read(
    frame: &FrameReader,
    columns: &Columns,
    roles: &PointRoles,
) -> Result<Option<Coordinates<'static>>, Message> {
    let (chosen, forms): (Vec<_>, Vec<_>) = roles.coordinates.iter().copied().unzip();
    match forms.iter().filter(|form| matches!(form, Form::Bytes(_))).count() {
        0 => return Ok(None),
        count if count < forms.len() => {
            return Err(
                "packed bits take no other coordinates beside them".advise("change", "columns")
            );
        }
        _ => {}
    }
    let (rows, width) = (frame.rows(), roles.dimensions());
    let fill = |(): &mut (), first: usize, arrays: &[ArrayRef], to: &mut [f16]| {
        for (row, mut to) in to.chunks_exact_mut(width).enumerate() {
            for ((array, &column), form) in arrays.iter().zip(&chosen).zip(&forms) {
                let bytes = bytes_of(array, row).unwrap_or_default();
                if bytes.len() != form.width() {
                    let cause = format!(
                        "it has {} bytes, and the first row has {}",
                        bytes.len(),
                        form.width()
                    );
                    return Err(columns.at(first + row, column, cause.into()));
                }
                let own = to.split_off_mut(..bytes.len()).expect("a row has room for its columns");
                own.iter_mut().zip(bytes).for_each(|(to, &byte)| *to = byte.into());
            }
        }
        Ok(())
    };
    let mut values = vec![f16::ZERO; rows * width];
    frame.fill(&chosen, 0..rows, (&mut values, width), fill)?;
    Ok(Some(values.into()))
}

fn is_binary(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Dictionary(_, values) => is_binary(values),
        plain => matches!(plain, Binary | LargeBinary | BinaryView | FixedSizeBinary(_)),
    }
}

/// None for a null.
fn bytes_of(array: &ArrayRef, row: usize) -> Option<&[u8]> {
    match array.data_type() {
        _ if array.is_null(row) => None,
        DataType::Binary => Some(array.as_binary::<i32>().value(row)),
        DataType::LargeBinary => Some(array.as_binary::<i64>().value(row)),
        DataType::BinaryView => Some(array.as_binary_view().value(row)),
        DataType::FixedSizeBinary(_) => Some(array.as_fixed_size_binary().value(row)),
        _ => {
            let coded = array.as_any_dictionary_opt()?;
            let keys = array.slice(row, 1).as_any_dictionary().normalized_keys();
            bytes_of(coded.values(), keys[0])
        }
    }
}
