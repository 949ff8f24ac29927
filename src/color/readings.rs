//! Which entries a star colouring gives, from the input's edges, by kernels/color/readings.h.

use super::classes::Colors;
use super::kernels::{self, BuildListsArgs, ReadingArgs, SideColorsArgs};
use super::lists::Arcs;
use crate::Result;
use crate::device::{Device, Step, View};

/// Runs `steps` over the edges, once each vertex has a table of the colours around it.
fn read(
    arcs: Arcs,
    colors: View<u32>,
    arguments: ReadingArgs,
    steps: &[Step<ReadingArgs<'static>>],
) -> Result<()> {
    let (mut counts, mut slots) = arcs.empty_tables()?;
    let (counts, slots) = (counts.view_mut(), slots.view_mut());
    let arguments = ReadingArgs {
        tables: BuildListsArgs { counts, slots, ..arcs.arguments(colors) },
        ..arguments
    };
    let mut steps = [kernels::note_colors].into_iter().chain(steps.iter().copied());
    steps.try_for_each(|step| arcs.device.run(step, arcs.u.len(), arguments))
}

/// Whether every entry can be read from the product of a colour from `first_color` on.
pub fn are_all_read(arcs: Arcs, colors: View<u32>, first_color: u32) -> Result<bool> {
    let mut fault = arcs.device.zeros(1)?;
    let arguments = ReadingArgs { fault: fault.view_mut(), first_color, ..Default::default() };
    read(arcs, colors, arguments, &[kernels::find_unread_entries])?;
    Ok(arcs.device.release(fault)? == [0])
}

/// Renumbers a star colouring of a matrix's columns and then its rows, which lies on `device`. Those whose
/// colour no entry needs get 0, then come the columns' colours, and then the rows'.
pub fn number_by_side(arcs: Arcs, device: &Device, colors: Colors, columns: u32) -> Result<Colors> {
    let mut values = arcs.device.take(colors.values, device)?;
    let mut needs = arcs.device.zeros(2 * colors.count as usize)?;
    let arguments = ReadingArgs { needs: needs.view_mut(), ..Default::default() };
    read(arcs, values.view(), arguments, &[kernels::find_only_ways, kernels::choose_ways])?;

    let (mut numbers, mut count) = (arcs.device.release(needs)?, 1);
    for side in 0..2 {
        for number in numbers.iter_mut().skip(side).step_by(2).filter(|needs| **needs != 0) {
            (*number, count) = (count, count + 1);
        }
    }
    let numbers = arcs.device.adopt(numbers)?;
    let arguments = SideColorsArgs { colors: values.view_mut(), numbers: numbers.view(), columns };
    arcs.device.run(kernels::number_by_side, arguments.colors.len(), arguments)?;
    Ok(Colors { values: device.take(values, arcs.device)?, count })
}
