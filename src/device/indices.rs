//! Arrays of indices on a device: counting, gathering, and following links. Each index is checked.

use bytemuck::Pod;

use super::kernels::{self, ClimbArgs, FillArgs, GatherArgs, ListIndicesArgs, MoveRowsArgs};
use super::{Arguments, Buffer, Device, FlagStep, Ranks, View, ViewMut};
use crate::Result;

impl Device {
    /// A buffer of the numbers from 0 up to `len`.
    pub fn counting(&self, len: usize) -> Result<Buffer<u32>> {
        let mut numbers = self.allocate(len)?;
        let arguments = ListIndicesArgs { indices: numbers.view_mut(), ..Default::default() };
        self.run(kernels::count_up, len, arguments).map(|()| numbers)
    }

    /// A buffer of `len` equal values.
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let (mut values, bytes) = (self.allocate(len)?, bytemuck::bytes_of(&value));
        let word = u64::from_le_bytes(std::array::from_fn(|at| bytes[at % bytes.len()]));
        const { assert!(matches!(size_of::<T>(), 4 | 8)) };
        let to = values.view_mut().cast();
        self.run(kernels::fill_words, to.len(), FillArgs { to, word }).map(|()| values)
    }

    /// These arrays of this device or of the host, one after another.
    pub fn concatenate<T: Pod>(&self, arrays: &[View<T>]) -> Result<Buffer<T>> {
        let mut all = self.allocate(arrays.iter().map(View::len).sum())?;
        self.fill_from(all.view_mut(), arrays).map(|()| all)
    }

    /// The same into a buffer that is there.
    pub fn fill_from<T: Pod>(&self, to: ViewMut<T>, arrays: &[View<T>]) -> Result<()> {
        let mut end = 0;
        arrays.iter().filter(|it| it.len() > 0).try_for_each(|&values| {
            end += values.len();
            self.copy(to.slice(end - values.len()..end), values)
        })
    }

    /// The flagged ones of `items`, ascending.
    pub fn flagged(&self, ranks: &Ranks, items: usize) -> Result<Buffer<u32>> {
        assert!(ranks.flags.covers(items));
        let mut indices = self.allocate(ranks.count)?;
        let arguments = ListIndicesArgs { ranked: ranks.ranked(), indices: indices.view_mut() };
        self.run(kernels::list_flagged, items, arguments).map(|()| indices)
    }

    /// Those of `items` that a step flags, ascending.
    pub fn select<A: Arguments>(
        &self,
        step: FlagStep<A>,
        items: usize,
        arguments: A::Borrowing<'_>,
    ) -> Result<Buffer<u32>> {
        self.flagged(&self.flag(step, items, arguments)?.ranks(self)?, items)
    }

    /// These rows of `values`, each of which is `width` long.
    pub fn gather_rows<T: Pod>(
        &self,
        values: View<T>,
        width: usize,
        rows: View<u32>,
    ) -> Result<Buffer<T>> {
        let mut found = self.allocate(rows.len() * width)?;
        self.move_rows((values, rows), width, (found.view_mut(), View::default())).map(|()| found)
    }

    /// Copies the listed rows of one array to the listed rows of another. An empty list stands for all of
    /// its array's rows, in order.
    pub fn move_rows<T: Pod>(
        &self,
        (from, from_rows): (View<T>, View<u32>),
        width: usize,
        (to, to_rows): (ViewMut<T>, View<u32>),
    ) -> Result<()> {
        if from.len() == 0 || to.len() == 0 {
            return Ok(());
        }
        let count = |values: usize, rows: View<u32>| match rows.len() {
            0 => values / width,
            listed => listed,
        };
        let (rows, words) = (count(from.len(), from_rows), width * size_of::<T>() / 4);
        assert_eq!(rows, count(to.len(), to_rows));
        // Neighbouring threads of a GPU should move neighbouring words.
        let spread = if self.is_gpu() { words.next_power_of_two().min(32).ilog2() } else { 0 };
        let (from, to, words) = (from.cast(), to.cast(), words as u64);
        let arguments = MoveRowsArgs { from, from_rows, to, to_rows, words, spread: spread.into() };
        self.run(kernels::move_rows, rows << spread, arguments)
    }

    /// The values at these indices. An empty column stays empty.
    pub fn gather<T: Pod>(&self, values: View<T>, indices: View<u32>) -> Result<Buffer<T>> {
        const { assert!(matches!((size_of::<T>(), align_of::<T>()), (4, 4) | (8, 8))) };
        let count = if values.len() == 0 { 0 } else { indices.len() };
        let mut found = self.allocate::<T>(count)?;
        let step = if size_of::<T>() == 4 { kernels::gather_narrow } else { kernels::gather_wide };
        let arguments = GatherArgs { indices, from: values.cast(), to: found.view_mut().cast() };
        self.run(step, count, arguments).map(|()| found)
    }

    /// Where each number stands in `order`, which has each number below its length once.
    pub fn inverse(&self, order: &Buffer<u32>) -> Result<Buffer<u32>> {
        let mut places = self.allocate(order.len())?;
        let arguments =
            GatherArgs { indices: order.view(), from: View::default(), to: places.view_mut() };
        self.run(kernels::invert, order.len(), arguments).map(|()| places)
    }

    /// Replaces each link of a forest by the root that it leads to, which is a link to itself.
    pub fn climb(&self, links: ViewMut<u32>) -> Result<()> {
        loop {
            let mut is_unfinished = self.zeros(1)?;
            let arguments = ClimbArgs { links, is_unfinished: is_unfinished.view_mut() };
            self.run(kernels::climb, links.len(), arguments)?;
            if self.release(is_unfinished)? == [0] {
                return Ok(());
            }
        }
    }
}
