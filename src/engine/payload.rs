//! What a task returns: arrays of plain values, as bytes that any transport can carry.

use bytemuck::Pod;

const LENGTH: usize = size_of::<u64>();

/// Arrays are taken in the order in which they were put.
#[derive(Debug, Default)]
pub struct Payload {
    bytes: Vec<u8>,
    taken: usize,
}

impl Payload {
    pub fn with<T: Pod>(mut self, values: &[T]) -> Self {
        self.bytes.extend_from_slice(&(size_of_val(values) as u64).to_le_bytes());
        self.bytes.extend_from_slice(bytemuck::cast_slice(values));
        self
    }

    pub fn take<T: Pod>(&mut self) -> Vec<T> {
        let (length, rest) =
            self.bytes[self.taken..].split_first_chunk::<LENGTH>().expect("an array was put");
        let length = u64::from_le_bytes(*length) as usize;
        self.taken += LENGTH + length;
        bytemuck::pod_collect_to_vec(&rest[..length])
    }

    pub(super) fn from_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, taken: 0 }
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}
