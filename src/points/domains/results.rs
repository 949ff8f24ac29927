//! Putting together what the workers have found.

use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;

use crate::Result;
use crate::device::{Device, Reduction, View, ViewMut};
use crate::engine::Team;
use crate::points::kernels::{self, PlaceRowsArgs};

/// The values of every process, one after another. All processes call this together.
pub fn gathered<T: Pod + Send + Sync>(team: &Team, own: Vec<T>) -> Result<Vec<T>> {
    if team.is_one_process() {
        return Ok(own);
    }
    let host = Device::host();
    let all = team.each(|member| host.release(member.all_gather(host, View::of(&own), ())?.0));
    Ok(all?.swap_remove(0))
}

/// A row of values for each id, on the host. Each row is written by the worker that owns it.
pub struct Column<T> {
    /// Of an even length, so that ranks can add them up as 64-bit words.
    values: Mutex<Vec<T>>,
    rows: usize,
    width: usize,
}

impl<T: Pod> Column<T> {
    pub fn new(rows: usize, width: usize) -> Self {
        Self {
            values: bytemuck::zeroed_vec((rows * width).next_multiple_of(2)).into(),
            rows,
            width,
        }
    }

    pub fn write(&self, ids: &[u32], rows: &[T]) -> Result<()> {
        assert_eq!(rows.len(), ids.len() * self.width);
        let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
        let arguments = PlaceRowsArgs {
            from: View::of(rows).cast(),
            places: View::of(ids),
            to: ViewMut::of_mut(&mut values).cast(),
            words: (self.width * size_of::<T>() / 4) as u64,
        };
        Device::host().run(kernels::place_rows, ids.len(), arguments)
    }

    /// With the rows that other processes wrote.
    pub fn complete(self, team: &Team) -> Result<Vec<T>>
    where
        T: Send,
    {
        if !team.is_one_process() {
            team.each(|member| {
                let mut values = self.values.lock().unwrap_or_else(PoisonError::into_inner);
                member.all_reduce(
                    Device::host(),
                    ViewMut::of_mut(&mut values).cast(),
                    Reduction::Sum,
                )
            })?;
        }
        let mut values = self.values.into_inner().unwrap_or_else(PoisonError::into_inner);
        values.truncate(self.rows * self.width);
        Ok(values)
    }
}
