//! Counting colours and degrees, by kernels/color/classes.h.

use bytemuck::{Pod, Zeroable};

use super::lists::{Csr, FRONTS, Lists};
use super::predict::DEGREE_BINS;
use crate::Result;
use crate::device::{Device, Pointer, View, step};

const VALUES_AN_ITEM: usize = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Binning {
    lists: Csr,
    values: Pointer<u32>,
    bins: Pointer<u64>,
    count: u64,
    last_bin: u32,
    is_of_degrees: u32,
}

/// The count in each of `bins`, and the greatest value.
fn count(device: &Device, arguments: Binning, bins: usize) -> Result<(Vec<u64>, u32)> {
    let counts = device.zeros(bins + 1)?;
    let arguments = Binning { bins: counts.pointer(), last_bin: bins as u32, ..arguments };
    let items = (arguments.count as usize).div_ceil(VALUES_AN_ITEM);
    // SAFETY: the step keeps within the values and the bins.
    unsafe { device.run_in_tasks(step!(FRONTS, count_values), items, 64, arguments) }?;
    let mut counts = device.release(counts)?;
    let greatest = counts.pop().expect("there is a last bin");
    Ok((counts, greatest as u32))
}

fn of_values(device: &Device, values: View<u32>) -> Binning {
    assert_eq!(values.is_on_gpu(), device.is_gpu());
    Binning { values: values.pointer(), count: values.len() as u64, ..Zeroable::zeroed() }
}

pub fn longest(device: &Device, lists: &Lists) -> Result<u32> {
    let arguments =
        Binning { lists: lists.csr(), count: lists.count() as u64, ..Zeroable::zeroed() };
    Ok(count(device, arguments, 0)?.1)
}

/// How many of the degrees fall in each bin, and the highest.
pub fn bin_degrees(device: &Device, degrees: View<u32>) -> Result<(Vec<u64>, u32)> {
    count(device, Binning { is_of_degrees: 1, ..of_values(device, degrees) }, DEGREE_BINS)
}

pub fn color_count(device: &Device, colors: View<u32>) -> Result<u32> {
    Ok(count(device, of_values(device, colors), 0)?.1 + u32::from(colors.len() > 0))
}

/// How many vertices have each of the first colours.
pub fn sizes(device: &Device, colors: View<u32>, color_count: u32) -> Result<Vec<u64>> {
    Ok(count(device, of_values(device, colors), color_count as usize)?.0)
}

/// How many vertices have each colour.
pub fn class_sizes(colors: &[u32]) -> Vec<u64> {
    let (host, colors) = (Device::host(), View::of(colors));
    color_count(host, colors)
        .and_then(|count| sizes(host, colors, count))
        .expect("the host has no cap")
}

#[cfg(test)]
mod tests {
    use super::super::predict::middle_degree;
    use super::*;

    #[test]
    fn a_bin_stands_for_a_degree_near_its_own() {
        for degree in (0..5000).chain([1 << 20, u32::MAX]) {
            let (bins, _) = bin_degrees(Device::host(), View::of(&[degree])).unwrap();
            let bin = bins.iter().position(|&count| count == 1).unwrap();
            let error = (middle_degree(bin) - f64::from(degree)).abs();
            assert!(error <= f64::from(degree) / 16.0, "{degree}");
        }
    }
}
