//! Rows of bits that are packed in bytes, the first bit highest, as from NumPy's `packbits`.

use rayon::prelude::*;

use crate::io::npy::Npy;
use crate::io::options::ReadOptions;
use crate::message::{Advise, Message};
use crate::model::{BitRows, Coordinates, double, first_where};
use crate::with_coordinates;

fn is_byte(value: f64) -> bool {
    f64::from(value as u8) == value
}

/// Refuses values that may as well be packed bits as counts. Counts that stay below 256 are seldom
/// above 127, whereas the highest bit of a byte is set as often as any other.
pub fn check_are_not_packed(values: &Coordinates, are_bytes: bool) -> Result<(), Message> {
    let count = |is_such: fn(f64) -> bool| with_coordinates!(values, all => all.par_iter().filter(|&&it| is_such(double(it))).count());
    let look_packed =
        || 16 * count(|it| it >= 128.0) >= count(|it| it >= 1.0) && count(|it| !is_byte(it)) == 0;
    if count(|it| it > 1.0) == 0 || !(are_bytes || look_packed()) {
        return Ok(());
    }
    Err("these are bytes with values above 1"
        .give("packed_bits", true)
        .when("if each holds 8 bits")
        .give("packed_bits", false)
        .when("if they are counts"))
}

/// Of rows of this width.
pub fn bytes_of(values: &Coordinates, width: usize) -> Result<Vec<u8>, Message> {
    with_coordinates!(values, all => {
        if let Some(index) = first_where(all, |it| !is_byte(double(it))) {
            let cause = format!("row {} (from 0) has {}, which is no byte", index / width, all[index]);
            return Err(cause.give("packed_bits", false));
        }
        Ok(all.par_iter().with_min_len(1 << 16).map(|&it| double(it) as u8).collect())
    })
}

/// An array of booleans, packed as it is read. None for any other, or if only some columns are wanted.
pub fn of_flags(npy: &Npy, options: &ReadOptions) -> Option<BitRows> {
    let is_whole = options.columns.is_empty() && options.ignore_columns.is_empty();
    let [_, columns] =
        npy.shape_of_bytes("|b1").filter(|_| is_whole && options.packed_bits != Some(true))?;
    BitRows::of_flags(npy.data, columns)
}
