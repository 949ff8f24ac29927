//! NumPy's .npy: a signature, a header that is a Python dictionary, and the values.

use std::ops::Range;

use bytemuck::Zeroable;
use npyz::{NpyHeader, Order};
use rayon::prelude::*;

use super::array::{Array, Values};
use crate::memory;
use crate::message::{Message, quoted};

/// NumPy's own limit.
const HEADER_BYTES: usize = 10_000;
/// Values that one task converts.
const CHUNK: usize = 1 << 18;

/// Our letter for bfloat16, which NumPy lacks.
pub const BRAIN_FLOAT: u8 = b'E';

pub struct Npy<'a> {
    header: NpyHeader,
    pub data: &'a [u8],
}

impl<'a> Npy<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Message> {
        let (start, length) = match bytes.strip_prefix(b"\x93NUMPY") {
            Some(&[1, _, a, b, ..]) => (10, u16::from_le_bytes([a, b]).into()),
            Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
            _ => return Err("it does not start as an .npy file does".into()),
        };
        let (header, data) =
            (bytes.split_at_checked(start + length).filter(|_| length <= HEADER_BYTES))
                .ok_or("the .npy header is cut off or damaged")?;
        let mut header = header.to_vec();
        // A plain array has one dictionary and one tuple, and the parser is slow on deep nests.
        if header[start..].iter().filter(|byte| b"{[(".contains(byte)).count() > 2 {
            return Err("the array is structured; save it as plain integers or floats".into());
        }
        // Python 2 wrote long integers as `3L`.
        for at in start + 1..header.len() {
            if header[at] == b'L' && header[at - 1].is_ascii_digit() {
                header[at] = b' ';
            }
        }
        let damaged = |_| "the .npy header is damaged, or has a type that is not read";
        Ok(Self { header: NpyHeader::from_reader(&header[..]).map_err(damaged)?, data })
    }

    pub fn array(&self) -> Result<Array, Message> {
        let is_column_major = self.header.order() == Order::Fortran;
        Ok(Array { is_column_major, ..self.number()?.array(self.shape(), self.data)? })
    }

    /// The rows that `choose` picks, given the shape of a matrix. None unless it is whole, and row after row.
    pub fn rows(&self, choose: impl Fn(&[usize]) -> Option<Range<usize>>) -> Option<Array> {
        let (shape, number) = (self.shape(), self.number().ok()?);
        let (rows, row_bytes) = (choose(&shape)?, shape.get(1)?.checked_mul(number.size)?);
        let is_plain =
            self.header.order() == Order::C && row_bytes.checked_mul(shape[0])? == self.data.len();
        let data =
            self.data.get(rows.start * row_bytes..rows.end * row_bytes).filter(|_| is_plain)?;
        number.array(vec![rows.len(), shape[1]], data).ok()
    }

    fn shape(&self) -> Vec<usize> {
        self.header.shape().iter().map(|&length| length as usize).collect()
    }

    fn number(&self) -> Result<Number, Message> {
        let descr = self.header.dtype().descr().replace('\'', "");
        let unsupported = || {
            format!("the array's type is {}; save it as plain integers or floats", quoted(&descr))
                .into()
        };
        let &[order @ (b'<' | b'>' | b'|'), kind, size @ b'1'..=b'8'] = descr.as_bytes() else {
            return Err(unsupported());
        };
        let number = Number { kind, size: usize::from(size - b'0'), is_big_endian: order == b'>' };
        if number.is_read() && kind != BRAIN_FLOAT { Ok(number) } else { Err(unsupported()) }
    }

    /// The same, with unsigned bytes as halves, which take a quarter of the room that integers do.
    pub fn array_of_categories(&self) -> Result<Array, Message> {
        let Some(shape) = self.shape_of_bytes("|u1") else { return self.array() };
        memory::ensure_fits("the array", 2 * self.data.len() as u128)?;
        let bytes = Elements { bytes: self.data, is_big_endian: false };
        let values = Values::F16(bytes.map(|[byte]| half::f16::from(byte).to_bits()));
        Ok(Array { shape: shape.into(), is_column_major: false, values, are_bytes: true })
    }

    /// None unless the data are a whole matrix of this type, row after row.
    pub fn shape_of_bytes(&self, descr: &str) -> Option<[usize; 2]> {
        let &[rows @ (1..), columns @ (1..)] = self.header.shape() else { return None };
        let is_such = self.header.dtype().descr().trim_matches('\'') == descr
            && self.header.order() == Order::C
            && rows.checked_mul(columns) == Some(self.data.len() as u64);
        is_such.then_some([rows as usize, columns as usize])
    }

    pub fn dimensions(&self) -> usize {
        self.header.shape().len()
    }
}

/// The type of an array's values, with NumPy's letter for its kind.
#[derive(Clone, Copy)]
pub struct Number {
    pub kind: u8,
    pub size: usize,
    pub is_big_endian: bool,
}

impl Number {
    fn is_read(self) -> bool {
        matches!(
            (self.kind, self.size),
            (b'f', 2 | 4 | 8) | (b'i' | b'u', 1 | 2 | 4 | 8) | (b'b', 1) | (BRAIN_FLOAT, 2)
        )
    }

    /// The array that has this `data`, row after row.
    pub fn array(self, shape: Vec<usize>, data: &[u8]) -> Result<Array, Message> {
        let Self { kind, size, is_big_endian } = self;
        let bytes = shape.iter().try_fold(size, |bytes, &length| bytes.checked_mul(length));
        if bytes != Some(data.len()) {
            let is_short = bytes.is_none_or(|bytes| bytes > data.len());
            return Err(format!(
                "the header declares the shape {shape:?} of {size}-byte values, but {} bytes \
                 follow it; the file is {}",
                data.len(),
                if is_short { "cut off" } else { "too long, or holds several arrays" }
            )
            .into());
        }
        let held_size = if [b'f', BRAIN_FLOAT].contains(&kind) { size as u128 } else { 8 };
        memory::ensure_fits("the array", (data.len() / size) as u128 * held_size)?;

        let data = Elements { bytes: data, is_big_endian };
        let values = match (kind, size) {
            (b'f', 2) => Values::F16(data.map(u16::from_le_bytes)),
            (BRAIN_FLOAT, 2) => Values::BF16(data.map(u16::from_le_bytes)),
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
            _ => unreachable!("its callers refuse any other type"),
        };
        Ok(Array { shape, is_column_major: false, values, are_bytes: (kind, size) == (b'u', 1) })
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
