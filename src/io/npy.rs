//! NumPy's .npy: a signature, a header that is a Python dictionary, and the values.

use bytemuck::Zeroable;
use rayon::prelude::*;
use serde::Deserialize;

use super::array::{Array, Values};
use super::text::quoted;
use crate::memory;

/// NumPy's own limit.
const HEADER_BYTES: usize = 10_000;
/// Values that one task converts.
const CHUNK: usize = 1 << 18;

#[derive(Deserialize)]
struct Header {
    descr: toml::Value,
    fortran_order: bool,
    shape: Vec<usize>,
}

pub struct Npy<'a> {
    header: Header,
    pub data: &'a [u8],
}

impl<'a> Npy<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        let (length, rest) = match bytes.strip_prefix(b"\x93NUMPY") {
            Some(&[1, _, a, b, ref rest @ ..]) => (u16::from_le_bytes([a, b]).into(), rest),
            Some(&[2 | 3, _, a, b, c, d, ref rest @ ..]) => {
                (u32::from_le_bytes([a, b, c, d]) as usize, rest)
            }
            _ => return Err("it does not start as an .npy file does".into()),
        };
        let (dictionary, data) = (rest.split_at_checked(length).filter(|_| length <= HEADER_BYTES))
            .ok_or("the .npy header is cut off or damaged")?;
        // But for punctuation, the dictionary is a TOML table.
        let table = [(":", "="), ("(", "["), (")", "]"), ("True", "true"), ("False", "false")]
            .iter()
            .fold(String::from_utf8_lossy(dictionary).trim().to_owned(), |text, (python, toml)| {
                text.replace(python, toml)
            });
        let header = toml::de::ValueDeserializer::parse(&table).and_then(Header::deserialize);
        let damaged =
            |error: toml::de::Error| format!("the .npy header is damaged ({})", error.message());
        Ok(Self { header: header.map_err(damaged)?, data })
    }

    pub fn array(&self) -> Result<Array, String> {
        let Header { descr, fortran_order, shape } = &self.header;
        let descr = descr.as_str().unwrap_or("structured");
        let unsupported = || {
            let descr = quoted(descr.as_bytes());
            format!("the array's type is {descr}; save it as plain integers or floats")
        };
        let &[order @ (b'<' | b'>' | b'|'), kind, size @ b'1'..=b'8'] = descr.as_bytes() else {
            return Err(unsupported());
        };
        let size = usize::from(size - b'0');
        let bytes = shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length));
        if bytes != Some(self.data.len()) {
            let is_short = bytes.is_none_or(|bytes| bytes > self.data.len());
            return Err(format!(
                "the header declares the shape {shape:?} of {size}-byte values, but {} bytes \
                 follow it; the file is {}",
                self.data.len(),
                if is_short { "cut off" } else { "too long, or holds several arrays" }
            ));
        }
        let held_size = if kind == b'f' && size <= 4 { 4 } else { 8 };
        memory::ensure_fits("the array", (self.data.len() / size) as u128 * held_size)?;

        let data = Elements { bytes: self.data, is_big_endian: order == b'>' };
        let values = match (kind, size) {
            (b'f', 2) => Values::F32(data.map(|it| widen_half(u16::from_le_bytes(it)))),
            (b'f', 4) => Values::F32(data.map(f32::from_le_bytes)),
            (b'f', 8) => Values::F64(data.map(f64::from_le_bytes)),
            (b'i', 1) => Values::Integers(data.map(|it| i8::from_le_bytes(it).into())),
            (b'i', 2) => Values::Integers(data.map(|it| i16::from_le_bytes(it).into())),
            (b'i', 4) => Values::Integers(data.map(|it| i32::from_le_bytes(it).into())),
            (b'i', 8) => Values::Integers(data.map(i64::from_le_bytes)),
            (b'u' | b'b', 1) => Values::Integers(data.map(|[byte]| byte.into())),
            (b'u', 2) => Values::Integers(data.map(|it| u16::from_le_bytes(it).into())),
            (b'u', 4) => Values::Integers(data.map(|it| u32::from_le_bytes(it).into())),
            (b'u', 8) => Values::of_unsigned(data.map(i64::from_le_bytes))?,
            _ => return Err(unsupported()),
        };
        Ok(Array { shape: shape.clone(), is_column_major: *fortran_order, values })
    }
}

struct Elements<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl Elements<'_> {
    /// `convert` is given little-endian bytes.
    fn map<const SIZE: usize, T: Zeroable + Send>(
        &self,
        convert: impl Fn([u8; SIZE]) -> T + Sync,
    ) -> Vec<T> {
        let elements = self.bytes.as_chunks::<SIZE>().0;
        filled_in_parallel(elements.len(), &|start, values| {
            let pairs = values.iter_mut().zip(&elements[start..]);
            if self.is_big_endian {
                let reversed = |bytes: &[u8; SIZE]| std::array::from_fn(|at| bytes[SIZE - 1 - at]);
                pairs.for_each(|(value, bytes)| *value = convert(reversed(bytes)));
            } else {
                pairs.for_each(|(value, bytes)| *value = convert(*bytes));
            }
        })
    }
}

fn filled_in_parallel<T: Zeroable + Send>(
    count: usize,
    fill: &(dyn Fn(usize, &mut [T]) + Sync),
) -> Vec<T> {
    let mut values = bytemuck::zeroed_vec(count);
    values.par_chunks_mut(CHUNK).enumerate().for_each(|(chunk, it)| fill(chunk * CHUNK, it));
    values
}

fn widen_half(bits: u16) -> f32 {
    let (sign, magnitude) = (u32::from(bits >> 15) << 31, u32::from(bits & 0x7fff) << 13);
    match bits & 0x7c00 {
        0x7c00 => f32::from_bits(sign | 0x7f80_0000 | magnitude),
        // The exponents' biases differ by 112, and multiplying also mends subnormals.
        _ => f32::from_bits(sign | magnitude) * f32::from_bits((127 + 112) << 23),
    }
}
