//! A flag for each of many items on a device, and the ranks of those that are set.

use bytemuck::{Pod, Zeroable};

use super::{Buffer, Device, Module, Pointer, View, step};
use crate::Result;
use crate::model::Bits;

pub const ARRAYS: Module =
    Module { name: "arrays", ptx: include_str!("../../kernels/ptx/arrays.ptx"), ptx_80: None };

const SCAN_GROUP: usize = 32;
/// The CPU scans so few values in one go.
const FEW_VALUES: usize = 2048;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Scanning {
    flags: Pointer<u64>,
    values: Pointer<u32>,
    sums: Pointer<u32>,
    value_count: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Ranked {
    pub flags: Pointer<u64>,
    pub before: Pointer<u32>,
}

/// Laid out as [`Bits`] are.
pub struct Flags(pub(super) Buffer<u64>);

/// Numbers the set flags from 0, in order.
pub struct Ranks<'a> {
    pub(super) flags: &'a Flags,
    before: Buffer<u32>,
    pub count: usize,
}

/// Flags that keep their [`Ranks`].
pub struct RankedFlags {
    pub flags: Flags,
    before: Buffer<u32>,
    pub count: usize,
}

impl RankedFlags {
    pub fn ranked(&self) -> Ranked {
        Ranked { flags: self.flags.pointer(), before: self.before.pointer() }
    }
}

impl Flags {
    /// What flags take with their ranks.
    pub fn bytes(items: u64) -> u64 {
        items / 5 + 32
    }

    pub fn zeros(device: &Device, items: usize) -> Result<Self> {
        device.zeros(items.div_ceil(64)).map(Self)
    }

    /// For a flag step to fill.
    pub fn unset(device: &Device, items: usize) -> Result<Self> {
        device.allocate(items.div_ceil(64)).map(Self)
    }

    pub fn of_words(device: &Device, words: &[u64]) -> Result<Self> {
        device.copy_of(View::of(words)).map(Self)
    }

    pub fn of_bits(device: &Device, bits: Bits) -> Result<Self> {
        device.adopt(bits.into_words()).map(Self)
    }

    pub fn into_bits(self, device: &Device) -> Result<Bits> {
        device.release(self.0).map(Bits::from_words)
    }

    pub fn moved(self, from: &Device, to: &Device) -> Result<Self> {
        to.take(self.0, from).map(Self)
    }

    pub fn copied(&self, from: &Device, to: &Device) -> Result<Self> {
        to.copy_from(from, self.0.view()).map(Self)
    }

    pub fn with_ranks(self, device: &Device) -> Result<RankedFlags> {
        let Ranks { before, count, .. } = self.ranks(device)?;
        Ok(RankedFlags { flags: self, before, count })
    }

    pub fn clear(&self, device: &Device) -> Result<()> {
        device.clear(&self.0)
    }

    pub fn pointer(&self) -> Pointer<u64> {
        self.0.pointer()
    }

    pub fn covers(&self, items: usize) -> bool {
        self.0.len() == items.div_ceil(64)
    }

    /// How many are set, which is fewer than 2^32. This waits for the device.
    pub fn count(&self, device: &Device) -> Result<usize> {
        let (total, words) = (device.zeros(1)?, self.0.len());
        let arguments = Scanning {
            flags: self.pointer(),
            sums: total.pointer(),
            value_count: words as u64,
            ..Zeroable::zeroed()
        };
        // SAFETY: the step keeps within the words.
        unsafe { device.run(step!(ARRAYS, add_up_flags), words.div_ceil(SCAN_GROUP), arguments) }?;
        Ok(device.release(total)?[0] as usize)
    }

    /// Fewer than 2^32 are set. This waits for the device.
    pub fn ranks(&self, device: &Device) -> Result<Ranks<'_>> {
        let before = device.allocate(self.0.len())?;
        let arguments =
            Scanning { flags: self.pointer(), values: before.pointer(), ..Zeroable::zeroed() };
        // SAFETY: there is a value for each word.
        unsafe { device.run(step!(ARRAYS, count_flags), before.len(), arguments) }?;
        Ok(Ranks { flags: self, count: scan(device, &before)?, before })
    }
}

impl Ranks<'_> {
    pub fn ranked(&self) -> Ranked {
        Ranked { flags: self.flags.pointer(), before: self.before.pointer() }
    }
}

/// Replaces each value by the sum of those before it, and returns the total.
pub fn scan(device: &Device, values: &Buffer<u32>) -> Result<usize> {
    if values.len() <= if device.is_gpu() { 1 } else { FEW_VALUES } {
        let mut few = device.read(values.view())?;
        let total = few.iter_mut().fold(0, |sum, value| sum + std::mem::replace(value, sum));
        if device.is_gpu() {
            return device.clear(values).map(|()| total as usize);
        }
        // SAFETY: the view is of a buffer.
        return unsafe { device.copy(values.view(), View::of(&few)) }.map(|()| total as usize);
    }
    let sums = device.allocate(values.len().div_ceil(SCAN_GROUP))?;
    let arguments = Scanning {
        flags: Pointer::NULL,
        values: values.pointer(),
        sums: sums.pointer(),
        value_count: values.len() as u64,
    };
    // SAFETY: there is a sum for each group.
    unsafe {
        device.run(step!(ARRAYS, sum_groups), sums.len(), arguments)?;
        let total = scan(device, &sums)?;
        device.run(step!(ARRAYS, scan_groups), sums.len(), arguments).map(|()| total)
    }
}
