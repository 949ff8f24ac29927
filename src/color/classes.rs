//! Counting colours and degrees, by kernels/color/classes.h.

use std::ops::Range;

use super::kernels::{self, DEGREE_BINS, HistogramArgs, LengthArgs, VALUES_AN_ITEM};
use super::lists::Lists;
use crate::Result;
use crate::device::{Buffer, Device, View};

/// A colour for every vertex of a share, ghosts included.
pub struct Colors {
    pub values: Buffer<u32>,
    /// The number of colours in the whole graph.
    pub count: u32,
}

/// The count in each of `bins`, and the greatest value.
fn count(device: &Device, arguments: HistogramArgs, bins: usize) -> Result<(Vec<u64>, u32)> {
    let mut counts = device.zeros(bins + 1)?;
    let arguments = HistogramArgs { bins: counts.view_mut(), last_bin: bins as u32, ..arguments };
    let items = (arguments.count as usize).div_ceil(VALUES_AN_ITEM);
    device.run_in_tasks(kernels::count_values, items, 64, arguments)?;
    let mut counts = device.release(counts)?;
    let greatest = counts.pop().expect("there is a last bin");
    Ok((counts, greatest as u32))
}

fn of_values(values: View<u32>) -> HistogramArgs {
    HistogramArgs { values, count: values.len() as u64, ..Default::default() }
}

pub fn longest(device: &Device, lists: &Lists, owners: Range<usize>) -> Result<u32> {
    let (count_of_lists, lists) = (owners.len() as u64, lists.csr_of(owners));
    let arguments = HistogramArgs { lists, count: count_of_lists, ..Default::default() };
    Ok(count(device, arguments, 0)?.1)
}

/// How many of these owners' lists are longer than `length`.
pub fn count_longer(
    device: &Device,
    lists: &Lists,
    owners: Range<usize>,
    length: u32,
) -> Result<usize> {
    let arguments = LengthArgs { lists: lists.csr_of(owners.clone()), most_length: length.into() };
    device.flag(kernels::flag_long_lists, owners.len(), arguments)?.count(device)
}

/// How many of the degrees fall in each bin, and the highest.
pub fn bin_degrees(device: &Device, degrees: View<u32>) -> Result<(Vec<u64>, u32)> {
    count(device, HistogramArgs { is_of_degrees: 1, ..of_values(degrees) }, DEGREE_BINS)
}

pub fn color_count(device: &Device, colors: View<u32>) -> Result<u32> {
    Ok(count(device, of_values(colors), 0)?.1 + u32::from(colors.len() > 0))
}

/// How many vertices have each of the first colours.
pub fn sizes(device: &Device, colors: View<u32>, color_count: u32) -> Result<Vec<u64>> {
    Ok(count(device, of_values(colors), color_count as usize)?.0)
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
