//! Running a step on either back end.

use std::ops::Range;

use rayon::prelude::*;

use super::common::{SWEEPERS, SWEPT_RUN, WARP};
use super::step::{Arguments, FlagStep, Step};
use super::{Device, Flags, ViewMut};
use crate::Result;
use crate::progress::{Amount, Progress, Silent};

/// A multiple of the items in a task of long ones.
const REPORTED_ITEMS: usize = 1 << 10;

/// How a step's items are shared out among threads.
struct Schedule<'a> {
    /// The items of one task of the CPU.
    task: usize,
    /// The threads of a GPU's block, and the shared memory of each.
    block: u32,
    shared_bytes: u32,
    progress: &'a dyn Progress,
}

/// Its task is a multiple of 64 items, so that no two share a word of flags.
const USUAL: Schedule = Schedule { task: 1 << 13, block: 256, shared_bytes: 0, progress: &Silent };

#[inline]
pub fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The size of the widest vectors that kernels/points/word_scans.h can use here.
pub fn vector_bytes() -> u64 {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512vpopcntdq") && is_x86_feature_detected!("avx512dq") {
        return 64;
    }
    if has_avx2() { 32 } else { 16 }
}

/// Whether the CPU has AVX-512's sums of products of bytes.
pub fn has_byte_products() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

impl Device {
    /// Runs `step` for each of `items`. An empty array is null to the step. This panics if an array is
    /// on the other back end, or has no value for an item that indexes it.
    pub fn run<A: Arguments>(
        &self,
        step: Step<A>,
        items: usize,
        arguments: A::Borrowing<'_>,
    ) -> Result<()> {
        self.start(step, items, arguments, ViewMut::default(), USUAL)
    }

    /// The same for a step that returns a flag for each item.
    pub fn flag<A: Arguments>(
        &self,
        step: FlagStep<A>,
        items: usize,
        arguments: A::Borrowing<'_>,
    ) -> Result<Flags> {
        let mut flags = Flags(self.allocate(items.div_ceil(64))?);
        self.flag_range(step, 0..items, arguments, &mut flags).map(|()| flags)
    }

    /// The same into a range of `flags` that starts at a whole word. The step counts its items from 0.
    pub fn flag_range<A: Arguments>(
        &self,
        step: FlagStep<A>,
        range: Range<usize>,
        arguments: A::Borrowing<'_>,
        flags: &mut Flags,
    ) -> Result<()> {
        assert!(range.start.is_multiple_of(64));
        let words = flags.view_mut().slice(range.start / 64..range.end.div_ceil(64));
        self.start(step, range.len(), arguments, words, USUAL)
    }

    /// The same as [`Self::run`], where a task of the CPU takes so many items.
    pub fn run_in_tasks<A: Arguments>(
        &self,
        step: Step<A>,
        items: usize,
        task: usize,
        arguments: A::Borrowing<'_>,
    ) -> Result<()> {
        self.start(step, items, arguments, ViewMut::default(), Schedule { task, ..USUAL })
    }

    /// The same for a step that sweeps over `count` indices.
    pub fn sweep<A: Arguments>(
        &self,
        step: Step<A>,
        count: usize,
        arguments: A::Borrowing<'_>,
    ) -> Result<()> {
        let items = if self.is_gpu() { count.min(SWEEPERS) } else { count.div_ceil(SWEPT_RUN) };
        self.run_in_tasks(step, items, 1, arguments)
    }

    /// The same for items that each take long. On a GPU, all lanes of the last warp run, and each has
    /// `shared_bytes`. The CPU reports its progress as a search, and stops early if the work is cancelled.
    pub fn run_long<A: Arguments>(
        &self,
        step: Step<A>,
        items: usize,
        shared_bytes: u32,
        arguments: A::Borrowing<'_>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let items = if self.is_gpu() { items.next_multiple_of(WARP as usize) } else { items };
        let total = if self.is_gpu() { Amount::Unknown } else { Amount::Items(items as u64) };
        progress.begin("Searching", total);
        let schedule = Schedule { task: 64, block: 64, shared_bytes, progress };
        self.start(step, items, arguments, ViewMut::default(), schedule)?;
        progress.check()
    }

    fn start<A: Arguments, const RETURNS_FLAGS: bool>(
        &self,
        step: Step<A, RETURNS_FLAGS>,
        items: usize,
        arguments: A::Borrowing<'_>,
        flags: ViewMut<u64>,
        Schedule { task, block, shared_bytes, progress }: Schedule,
    ) -> Result<()> {
        if items == 0 {
            return Ok(());
        }
        let (parameter, flags) =
            (step.parameter(items, &arguments, self.is_gpu()), flags.address());
        if let Self::Gpu(gpu) = self {
            // SAFETY: the parameter is the step's, and there are flags for the items if it returns any.
            return unsafe {
                gpu.run_step(
                    step.module,
                    step.name,
                    &parameter,
                    items,
                    flags,
                    (block, shared_bytes),
                )
            };
        }
        let function = step.on_cpu[usize::from(has_avx2())];
        let firsts = (0..items).into_par_iter().step_by(task).with_max_len(16);
        firsts.filter(|_| !progress.is_cancelled()).for_each(|first| {
            let flags = std::ptr::with_exposed_provenance_mut(flags as usize);
            let end = items.min(first + task);
            // SAFETY: as above, and the arguments borrow their arrays until every task has ended.
            unsafe { function(parameter.words.as_ptr(), first as u64, end as u64, flags) };
            if first % REPORTED_ITEMS == 0 {
                progress.advance(REPORTED_ITEMS.min(items - first) as u64);
            }
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::super::kernels::{ListIndicesArgs, count_up};
    use super::super::{EdgeView, UnionFind, View};
    use super::*;

    #[test]
    #[should_panic(expected = "a.indices is too short for count_up")]
    fn more_items_than_values_do_not_run() {
        let mut values = [0; 3];
        let indices = ViewMut::of_mut(&mut values);
        let _ = Device::host().run(count_up, 4, ListIndicesArgs { indices, ..Default::default() });
    }

    #[test]
    #[should_panic(expected = "an array is on another device")]
    fn an_array_of_the_host_is_not_given_to_a_gpu() {
        let mut values = [0; 3];
        let indices = ViewMut::of_mut(&mut values);
        count_up.parameter(3, &ListIndicesArgs { indices, ..Default::default() }, true);
    }

    /// Each misuse runs in a process of its own, which is this test again.
    #[test]
    fn an_index_out_of_range_aborts() {
        const VARIABLE: &str = "MST_CLUSTER_TEST_MISUSE";
        let (host, indices) = (Device::host(), View::of(&[0, 64]));
        let edges = EdgeView::of_ends(2, indices, indices);
        let misuses: [&dyn Fn() -> Result<()>; 6] = [
            &|| host.gather(View::of(&[0u32; 64]), indices).map(drop),
            &|| host.gather(View::of(&[0u64; 64]), indices).map(drop),
            &|| host.inverse(&host.copy_of(indices)?).map(drop),
            &|| host.climb(host.copy_of(indices)?.view_mut()),
            &|| edges.touched(host).map(drop),
            &|| UnionFind::new(host, 2)?.join(edges),
        ];
        if let Ok(number) = std::env::var(VARIABLE) {
            return misuses[number.parse::<usize>().unwrap()]().unwrap();
        }
        for number in 0..misuses.len() {
            let mut test = Command::new("sh");
            test.args(["-c", "ulimit -c 0; exec \"$0\" an_index_out_of_range_aborts"]);
            test.arg(std::env::current_exe().unwrap()).env(VARIABLE, number.to_string());
            assert_eq!(test.output().unwrap().status.signal(), Some(libc::SIGABRT), "{number}");
        }
    }
}
