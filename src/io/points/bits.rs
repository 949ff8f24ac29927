//! Rows of bits that are packed in bytes, the first bit highest, as from NumPy's `packbits`.

use rayon::prelude::*;

use crate::memory;
use crate::message::{Advise, Message};
use crate::model::{Coordinates, double, first_where};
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

/// Eight values for each one.
pub fn unpacked(values: &Coordinates, width: usize) -> Result<Coordinates<'static>, Message> {
    with_coordinates!(values, all => {
        if let Some(index) = first_where(all, |it| !is_byte(double(it))) {
            let cause = format!("row {} (from 0) has {}, which is no byte", index / width, all[index]);
            return Err(cause.give("packed_bits", false));
        }
        memory::ensure_fits("the bits", 32 * all.len() as u128)?;
        let mut bits = vec![0f32; 8 * all.len()];
        bits.par_chunks_mut(8).zip(&**all).for_each(|(bits, &byte)| {
            (0..8).for_each(|at| bits[at] = f32::from(double(byte) as u8 >> (7 - at) & 1));
        });
        Ok(bits.into())
    })
}
