//! Numbers, read without losing what was written.

use super::quoted;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    /// Written with a point or an exponent, or as an infinity. Never NaN.
    Decimal(f64),
}

impl Number {
    /// The error starts with the field.
    pub fn parse(field: &[u8]) -> Result<Self, String> {
        let refuse = |why: &str| Err(format!("{} {why}", quoted(field)));
        let (sign, digits) = match field {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        if !digits.is_empty() && digits.iter().all(u8::is_ascii_digit) {
            let append = |value: i64, &digit: &u8| {
                value.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'))
            };
            return match digits.iter().try_fold(0, append) {
                Some(value) => Ok(Self::Integer(value)),
                None => refuse("is beyond the range of 64-bit integers"),
            };
        }
        let has_nonzero_digit = || {
            let mut mantissa = digits.iter().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
            mantissa.any(|byte| matches!(byte, b'1'..=b'9'))
        };
        match fast_float2::parse::<f64, _>(field) {
            Err(_) => refuse("is not a number"),
            Ok(value) if value.is_nan() => refuse("is NaN, which cannot be compared"),
            Ok(value) if value.is_infinite() && has_nonzero_digit() => {
                refuse("is too large for a 64-bit float")
            }
            Ok(0.0) if has_nonzero_digit() => refuse("is too close to 0 for a 64-bit float"),
            Ok(value) => Ok(Self::Decimal(value)),
        }
    }
}
