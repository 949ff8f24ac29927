//! An array's values as the cells that they would be in a text table.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayAccessor, ArrayRef, PrimitiveArray};
use arrow_schema::{DataType, TimeUnit};

use super::numbers::{self, is_spark_vector};
use crate::io::limits;
use crate::message::Message;

/// Writes the value in that row, which is not null.
type Writer<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

pub type Visit<'a> = dyn FnMut(usize, &[u8]) -> Result<(), Message> + 'a;

pub fn is_text(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(
        numbers::value_type(data_type),
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView
    )
}

/// Gives `visit` each row and its cell, which is empty for a null or NaN. An error comes with its row.
pub fn for_each(array: &dyn Array, visit: &mut Visit) -> Result<(), (usize, Message)> {
    let (write, mut cell) = (writer(array), Vec::new());
    (0..array.len()).try_for_each(|row| {
        cell.clear();
        write(row, &mut cell);
        visit(row, cell.trim_ascii()).map_err(|cause| (row, cause))
    })
}

fn writer(array: &dyn Array) -> Writer<'_> {
    let (write, nulls) = (writer_of_values(array), array.logical_nulls());
    match nulls.filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => Box::new(move |row, out| {
            if nulls.is_valid(row) {
                write(row, out)
            }
        }),
        None => write,
    }
}

fn writer_of_values(array: &dyn Array) -> Writer<'_> {
    use DataType::*;
    use TimeUnit::*;
    match array.data_type() {
        Utf8 => bytes(array.as_string::<i32>()),
        LargeUtf8 => bytes(array.as_string::<i64>()),
        Utf8View => bytes(array.as_string_view()),
        Binary => bytes(array.as_binary::<i32>()),
        LargeBinary => bytes(array.as_binary::<i64>()),
        BinaryView => bytes(array.as_binary_view()),
        FixedSizeBinary(_) => {
            Box::new(|row, out| push_hex(out, array.as_fixed_size_binary().value(row)))
        }
        Boolean => Box::new(|row, out| {
            out.extend(if array.as_boolean().value(row) { "True" } else { "False" }.bytes())
        }),
        Int8 => number::<Int8Type>(array),
        Int16 => number::<Int16Type>(array),
        Int32 => number::<Int32Type>(array),
        Int64 => number::<Int64Type>(array),
        UInt8 => number::<UInt8Type>(array),
        UInt16 => number::<UInt16Type>(array),
        UInt32 => number::<UInt32Type>(array),
        UInt64 => number::<UInt64Type>(array),
        Float16 => number::<Float16Type>(array),
        Float32 => number::<Float32Type>(array),
        Float64 => number::<Float64Type>(array),
        Decimal32(..) => decimal::<Decimal32Type>(array),
        Decimal64(..) => decimal::<Decimal64Type>(array),
        Decimal128(..) => decimal::<Decimal128Type>(array),
        Decimal256(..) => decimal::<Decimal256Type>(array),
        Date32 => shown(array, PrimitiveArray::<Date32Type>::value_as_date),
        Date64 => shown(array, PrimitiveArray::<Date64Type>::value_as_date),
        Timestamp(Second, _) => {
            shown(array, PrimitiveArray::<TimestampSecondType>::value_as_datetime)
        }
        Timestamp(Millisecond, _) => {
            shown(array, PrimitiveArray::<TimestampMillisecondType>::value_as_datetime)
        }
        Timestamp(Microsecond, _) => {
            shown(array, PrimitiveArray::<TimestampMicrosecondType>::value_as_datetime)
        }
        Timestamp(Nanosecond, _) => {
            shown(array, PrimitiveArray::<TimestampNanosecondType>::value_as_datetime)
        }
        Time32(Second) => shown(array, PrimitiveArray::<Time32SecondType>::value_as_time),
        Time32(_) => shown(array, PrimitiveArray::<Time32MillisecondType>::value_as_time),
        Time64(Nanosecond) => shown(array, PrimitiveArray::<Time64NanosecondType>::value_as_time),
        Time64(_) => shown(array, PrimitiveArray::<Time64MicrosecondType>::value_as_time),
        Duration(Second) => seconds::<DurationSecondType>(array),
        Duration(Millisecond) => seconds::<DurationMillisecondType>(array),
        Duration(Microsecond) => seconds::<DurationMicrosecondType>(array),
        Duration(Nanosecond) => seconds::<DurationNanosecondType>(array),
        Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let coded = array.as_any_dictionary();
            let (keys, write) = (coded.normalized_keys(), writer_of_values(coded.values()));
            Box::new(move |row, out| write(keys[row], out))
        }
        List(_) => list(|row| array.as_list::<i32>().value(row)),
        LargeList(_) => list(|row| array.as_list::<i64>().value(row)),
        ListView(_) => list(|row| array.as_list_view::<i32>().value(row)),
        LargeListView(_) => list(|row| array.as_list_view::<i64>().value(row)),
        FixedSizeList(..) => list(|row| array.as_fixed_size_list().value(row)),
        Struct(members) if is_spark_vector(members) => list(|row| {
            spark_vector(array.as_struct().columns(), row)
                .unwrap_or_else(|| arrow_array::new_empty_array(&Null))
        }),
        other => Box::new(move |_, out| {
            _ = write!(out, "<{}>", other.to_string().split('(').next().unwrap_or(""))
        }),
    }
}

fn bytes<'a>(array: impl ArrayAccessor<Item: AsRef<[u8]>> + 'a) -> Writer<'a> {
    Box::new(move |row, out| out.extend_from_slice(array.value(row).as_ref()))
}

fn number<T: ArrowPrimitiveType>(array: &dyn Array) -> Writer<'_> {
    let values = array.as_primitive::<T>().values();
    // NaN is the one value that has no order with itself.
    Box::new(move |row, out| {
        if values[row].partial_cmp(&values[row]).is_some() {
            _ = write!(out, "{:?}", values[row])
        }
    })
}

fn decimal<T: DecimalType>(array: &dyn Array) -> Writer<'_> {
    Box::new(|row, out| out.extend(array.as_primitive::<T>().value_as_string(row).bytes()))
}

fn shown<'a, T: ArrowPrimitiveType, V: std::fmt::Display + 'a>(
    array: &'a dyn Array,
    value: fn(&PrimitiveArray<T>, usize) -> Option<V>,
) -> Writer<'a> {
    Box::new(move |row, out| {
        value(array.as_primitive(), row).into_iter().for_each(|it| _ = write!(out, "{it}"))
    })
}

fn seconds<T: ArrowTemporalType<Native = i64>>(array: &dyn Array) -> Writer<'_> {
    shown::<T, _>(array, |all, row| all.value_as_duration(row).map(|it| it.as_seconds_f64()))
}

fn list<'a>(items: impl Fn(usize) -> ArrayRef + 'a) -> Writer<'a> {
    Box::new(move |row, out| {
        let (items, opening) = (items(row), out.len());
        let write = writer(&items);
        out.push(b'[');
        for item in 0..items.len() {
            out.extend_from_slice(if out.len() > opening + 1 { b", " } else { b"" });
            let start = out.len();
            write(item, out);
            out.extend_from_slice(if out.len() == start { b"null" } else { b"" });
        }
        out.push(b']');
    })
}

/// A sparse one has a size, and values only at its indices.
fn spark_vector(members: &[ArrayRef], row: usize) -> Option<ArrayRef> {
    let [_, sizes, indices, values] = members else { return None };
    let values = values.as_list_opt::<i32>()?.value(row);
    if indices.is_null(row) {
        return Some(values);
    }
    let size = usize::try_from(sizes.as_primitive_opt::<Int32Type>()?.value(row)).ok();
    let (mut dense, indices) = (
        vec![0.0; size.filter(|&it| it <= limits::COLUMNS)?],
        indices.as_list_opt::<i32>()?.value(row),
    );
    for (index, value) in indices
        .as_primitive_opt::<Int32Type>()?
        .iter()
        .zip(values.as_primitive_opt::<Float64Type>()?)
    {
        *dense.get_mut(usize::try_from(index?).ok()?)? = value?;
    }
    Some(std::sync::Arc::new(arrow_array::Float64Array::from(dense)))
}

/// With the dashes of a UUID, if it is as long as one.
fn push_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    for (at, byte) in bytes.iter().enumerate() {
        let is_after_dash = bytes.len() == 16 && [4, 6, 8, 10].contains(&at);
        _ = write!(out, "{}{byte:02x}", if is_after_dash { "-" } else { "" });
    }
}
