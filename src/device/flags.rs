//! A flag for each of many items on a device, and the ranks of those that are set.

use super::common::Ranked;
use super::kernels::{self, CountFlagsArgs, SCAN_GROUP, ScanArgs};
use super::{Buffer, Device, View, ViewMut};
use crate::Result;
use crate::model::Bits;

/// The CPU scans so few values in one go.
const FEW_VALUES: usize = 2048;

/// A bit for each item, in words that are laid out as [`Bits`] are.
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
    pub fn ranked(&self) -> Ranked<'_> {
        Ranked { flags: self.flags.view(), before: self.before.view() }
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

    pub fn view(&self) -> View<'_, u64> {
        self.0.view()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, u64> {
        self.0.view_mut()
    }

    pub fn covers(&self, items: usize) -> bool {
        self.0.len() == items.div_ceil(64)
    }

    /// How many are set, which is fewer than 2^32. This waits for the device.
    pub fn count(&self, device: &Device) -> Result<usize> {
        let mut total = device.zeros(1)?;
        let arguments = CountFlagsArgs { flags: self.view(), counts: total.view_mut() };
        device.run(kernels::add_up_flags, self.0.len().div_ceil(SCAN_GROUP), arguments)?;
        Ok(device.release(total)?[0] as usize)
    }

    /// Fewer than 2^32 are set. This waits for the device.
    pub fn ranks(&self, device: &Device) -> Result<Ranks<'_>> {
        let mut before = device.allocate(self.0.len())?;
        let arguments = CountFlagsArgs { flags: self.view(), counts: before.view_mut() };
        device.run(kernels::count_flags, self.0.len(), arguments)?;
        Ok(Ranks { flags: self, count: scan(device, before.view_mut())?, before })
    }
}

impl Ranks<'_> {
    pub fn ranked(&self) -> Ranked<'_> {
        Ranked { flags: self.flags.view(), before: self.before.view() }
    }
}

/// Replaces each value by the sum of those before it, and returns the total.
pub fn scan(device: &Device, values: ViewMut<u32>) -> Result<usize> {
    if values.len() <= if device.is_gpu() { 1 } else { FEW_VALUES } {
        let mut few = device.read(values)?;
        let total =
            few.iter_mut().fold(0u32, |sum, value| sum.strict_add(std::mem::replace(value, sum)));
        let written = if device.is_gpu() {
            device.clear(values)
        } else {
            device.copy(values, View::of(&few))
        };
        return written.map(|()| total as usize);
    }
    let mut sums = device.allocate(values.len().div_ceil(SCAN_GROUP))?;
    let (groups, arguments) = (sums.len(), ScanArgs { values, sums: sums.view_mut() });
    device.run(kernels::sum_groups, groups, arguments)?;
    let total = scan(device, arguments.sums)?;
    device.run(kernels::scan_groups, groups, arguments).map(|()| total)
}
