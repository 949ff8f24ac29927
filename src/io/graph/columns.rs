//! Binary arrays as the ends and the weights of arcs. `name` is the array's, for messages.

use crate::io::array::{Array, Values};
use crate::io::text::Number;
use crate::model::{Coordinates, Weights};

fn values_of_vector(array: Array, name: &str) -> Result<Values, String> {
    match array.shape.iter().filter(|&&length| length != 1).count() {
        0 | 1 => Ok(array.values),
        _ => Err(format!("`{name}` must be a vector, but its shape is {:?}", array.shape)),
    }
}

/// Whole floats pass too, as MATLAB and `numpy.loadtxt` give them.
pub fn integers(array: Array, name: &str) -> Result<Vec<i64>, String> {
    let whole = |(index, value): (usize, f64)| {
        (value.fract() == 0.0 && value.abs() <= (1u64 << 53) as f64)
            .then_some(value as i64)
            .ok_or_else(|| format!("`{name}`[{index}] is {value}, which is not an exact integer"))
    };
    match values_of_vector(array, name)? {
        Values::Integers(values) => Ok(values),
        Values::F64(values) => values.into_iter().enumerate().map(whole).collect(),
        Values::F16(_) | Values::BF16(_) | Values::F32(_) => {
            Err(format!("`{name}` holds floats of 32 bits or fewer; save it as integers"))
        }
    }
}

pub fn indices(array: Array, name: &str, count: u32) -> Result<Vec<u32>, String> {
    let values = integers(array, name)?;
    match values.iter().position(|value| !(0..count.into()).contains(value)) {
        None => Ok(values.iter().map(|&value| value as u32).collect()),
        Some(index) => Err(format!(
            "`{name}`[{index}] is {}, which is out of range: it must be at least 0 and below {count}",
            values[index]
        )),
    }
}

pub fn weights(array: Array, name: &str) -> Result<Weights<'static>, String> {
    let values = match values_of_vector(array, name)? {
        Values::Integers(values) if values.iter().all(|&value| u32::try_from(value).is_ok()) => {
            return Ok(Weights::U32(values.iter().map(|&value| value as u32).collect()));
        }
        Values::Integers(values) => return Ok(Weights::I64(values.into())),
        Values::F16(bits) => Coordinates::of_f16_bits(bits.into()).widened(),
        Values::BF16(bits) => Coordinates::of_bf16_bits(bits.into()).widened(),
        Values::F32(values) => values.into_iter().map(f64::from).collect(),
        Values::F64(values) => values,
    };
    match values.iter().position(|value| value.is_nan()) {
        None => Ok(Weights::F64(values.into())),
        Some(index) => {
            Err(format!("the weight `{name}`[{index}] is NaN, which cannot be compared"))
        }
    }
}

/// A matrix's entries as coordinates.
pub fn exact_doubles(weights: &Weights) -> Result<Vec<f64>, String> {
    let is_inexact = |&&value: &&i64| Number::Integer(value).exact_f64().is_none();
    match weights {
        Weights::I64(all) if let Some(value) = all.iter().find(is_inexact) => {
            Err(format!("the entry {value} has no exact 64-bit float; save it as one"))
        }
        _ => Ok(weights.to_f64()),
    }
}
