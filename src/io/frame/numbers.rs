//! Arrays of numbers, converted whole. This is a shortcut past their text, and gives the same values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, GenericListArray, OffsetSizeTrait};
use arrow_schema::{DataType, Fields};

pub const WHOLE_DOUBLES: u64 = 1 << 53;

/// Each conversion also says whether it may stand. False if one may not, or if the array has no
/// numbers. A null becomes what NaN does.
#[inline]
pub fn convert<T: Copy>(
    array: &dyn Array,
    to: &mut [T],
    of_integer: impl Fn(i64) -> (T, bool),
    of_float: impl Fn(f64) -> (T, bool),
) -> bool {
    fn each<A: ArrowPrimitiveType, T>(
        array: &dyn Array,
        to: &mut [T],
        of: impl Fn(A::Native) -> (T, bool),
    ) -> bool {
        to.iter_mut().zip(array.as_primitive::<A>().values()).fold(true, |all_fit, (to, &from)| {
            let fits;
            (*to, fits) = of(from);
            all_fit & fits
        })
    }
    let coded = array.as_any_dictionary_opt().filter(|it| it.values().data_type().is_primitive());
    let decoded = coded.and_then(|it| arrow_select::take::take(it.values(), it.keys(), None).ok());
    let (array, (missing, takes_missing)) =
        (decoded.as_deref().unwrap_or(array), of_float(f64::NAN));
    let all_fit = match array.data_type() {
        _ if array.null_count() > 0 && !takes_missing => false,
        DataType::Int8 => each::<Int8Type, T>(array, to, |it| of_integer(it.into())),
        DataType::Int16 => each::<Int16Type, T>(array, to, |it| of_integer(it.into())),
        DataType::Int32 => each::<Int32Type, T>(array, to, |it| of_integer(it.into())),
        DataType::Int64 => each::<Int64Type, T>(array, to, &of_integer),
        DataType::UInt8 => each::<UInt8Type, T>(array, to, |it| of_integer(it.into())),
        DataType::UInt16 => each::<UInt16Type, T>(array, to, |it| of_integer(it.into())),
        DataType::UInt32 => each::<UInt32Type, T>(array, to, |it| of_integer(it.into())),
        DataType::UInt64 => each::<UInt64Type, T>(array, to, |it| {
            let (value, fits) = of_integer(it as i64);
            (value, fits & (it as i64 >= 0))
        }),
        DataType::Float16 => each::<Float16Type, T>(array, to, |it| of_float(it.into())),
        DataType::Float32 => each::<Float32Type, T>(array, to, |it| of_float(it.into())),
        DataType::Float64 => each::<Float64Type, T>(array, to, &of_float),
        _ => false,
    };
    for (to, is_there) in to.iter_mut().zip(array.nulls().into_iter().flatten()) {
        *to = if is_there { *to } else { missing };
    }
    all_fit
}

pub fn is_spark_vector(members: &Fields) -> bool {
    members.iter().map(|it| it.name()).eq(["type", "size", "indices", "values"])
}

/// The values of all its lists in a row, if each list has as many. Any other array is itself.
pub fn flattened(array: &ArrayRef) -> Option<ArrayRef> {
    fn span<O: OffsetSizeTrait>(lists: &GenericListArray<O>) -> Option<(&ArrayRef, Range<usize>)> {
        let (offsets, first) = (lists.offsets(), lists.offsets().lengths().next());
        let span = offsets[0].as_usize()..offsets[lists.len()].as_usize();
        offsets.lengths().all(|length| Some(length) == first).then_some((lists.values(), span))
    }
    let (values, span) = match array.data_type() {
        data_type if !data_type.is_nested() => return Some(array.clone()),
        _ if array.null_count() > 0 => return None,
        DataType::List(_) => span(array.as_list::<i32>())?,
        DataType::LargeList(_) => span(array.as_list::<i64>())?,
        DataType::FixedSizeList(..) => return flattened(array.as_fixed_size_list().values()),
        // Only a sparse vector has indices.
        DataType::Struct(members) if is_spark_vector(members) => {
            let [.., indices, values] = array.as_struct().columns() else { return None };
            return (indices.null_count() == indices.len()).then(|| flattened(values))?;
        }
        _ => return None,
    };
    flattened(&values.slice(span.start, span.len()))
}

/// The type of the values within lists and dictionaries.
pub fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            value_type(item.data_type())
        }
        DataType::Dictionary(_, values) => value_type(values),
        _ => data_type,
    }
}
