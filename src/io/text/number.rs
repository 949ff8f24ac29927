//! Numbers, read without losing what was written.

use crate::message::quoted;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i64),
    /// Written with a point or an exponent, or as an infinity. Never NaN.
    Decimal(f64),
}

impl Number {
    /// The ordinary number that `text` starts with, and its length. This is a shortcut: the rest
    /// is left to [`Self::parse`].
    #[inline(always)]
    pub fn leading(text: &[u8]) -> Option<(Self, usize)> {
        let sign = usize::from(*text.first()? == b'-');
        let (value, digits) = leading_integer(&text[sign..])?;
        if !matches!(text.get(sign + digits), Some(b'.' | b'e' | b'E')) {
            return Some((Self::Integer(if sign == 0 { value } else { -value }), sign + digits));
        }
        let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
        (value.is_normal() && length > sign + digits).then_some((Self::Decimal(value), length))
    }

    /// `None` for an integer that would be rounded.
    #[inline(always)]
    pub fn exact_f64(self) -> Option<f64> {
        match self {
            Self::Decimal(value) => Some(value),
            // Compared in i128, because a cast back to i64 would saturate and hide 2^63.
            Self::Integer(value) => (value.unsigned_abs() <= 1 << 53
                || value as f64 as i128 == value.into())
            .then_some(value as f64),
        }
    }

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

/// The value and the count of the digits that `text` starts with, if i64 holds them.
#[inline(always)]
pub fn leading_integer(text: &[u8]) -> Option<(i64, usize)> {
    let word_at = |at: usize| match text[at..].first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => padded_word(&text[at..]),
    };
    let (value, mut length) = leading_digits(word_at(0))?;
    let mut value = value as i64;
    while text.get(length).is_some_and(u8::is_ascii_digit)
        && let Some((digits, run)) = leading_digits(word_at(length))
    {
        const POWERS: [i64; 9] =
            [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
        value = value.checked_mul(POWERS[run])?.checked_add(digits as i64)?;
        length += run;
    }
    Some((value, length))
}

#[cold]
fn padded_word(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The value and the count of the digits that eight little-endian bytes start with.
#[inline(always)]
pub(super) fn leading_digits(word: u64) -> Option<(u64, usize)> {
    const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
    let digits = word ^ (EACH_BYTE * 0x30);
    // A carry spoils only bytes after the first that is above 9.
    let above_nine = (digits.wrapping_add(EACH_BYTE * 0x76) | digits) & (EACH_BYTE * 0x80);
    let length = above_nine.trailing_zeros() / 8;
    let ones = digits.checked_shl(64 - 8 * length)?;
    let twos = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, length as usize))
}
