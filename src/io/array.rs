//! The numbers of a binary array, in the type that holds them exactly.

pub enum Values {
    /// The bits of each.
    F16(Vec<u16>),
    BF16(Vec<u16>),
    F32(Vec<f32>),
    F64(Vec<f64>),
    Integers(Vec<i64>),
}

pub struct Array {
    pub shape: Vec<usize>,
    /// Whether the first index varies fastest.
    pub is_column_major: bool,
    pub values: Values,
    /// Whether the file stores unsigned bytes.
    pub are_bytes: bool,
}

impl Values {
    /// `values` are unsigned integers that were cast.
    pub fn of_unsigned(values: Vec<i64>) -> Result<Self, String> {
        match values.iter().position(|&value| value < 0) {
            None => Ok(Self::Integers(values)),
            Some(index) => Err(format!(
                "value {index} (from 0) is {}, beyond the range of signed 64-bit integers",
                values[index] as u64
            )),
        }
    }
}
