//! Tasks whose results are wanted on the host of every process, as those of points are.

use std::ops::Range;

use super::{Payload, Team};
use crate::Result;
use crate::device::{Device, View};
use crate::model::split_by_counts;

impl Team {
    /// Runs each task `t` of `tasks` on worker `t % size`. Every process gets all results, in order.
    pub fn map(
        &self,
        tasks: Range<usize>,
        task: &(dyn Fn(&Device, usize) -> Result<Payload> + Sync),
    ) -> Result<Vec<Payload>> {
        let size = self.size();
        let bundles = self.each(|member| {
            let mut bundle = Payload::default();
            for number in tasks.clone().filter(|number| number % size == member.rank()) {
                member.progress().check()?;
                bundle = bundle.with(&task(member.device(), number)?.into_bytes());
            }
            let bundle = bundle.into_bytes();
            if self.is_one_process() {
                return Ok(vec![bundle]);
            }
            let (all, lens) = member.all_gather(Device::host(), View::of(&bundle), bundle.len())?;
            let mut all = Device::host().release(all)?;
            Ok(split_by_counts(&mut all, &lens).into_iter().map(|bundle| bundle.to_vec()).collect())
        })?;
        let mut bundles = Vec::from_iter(bundles.into_iter().flatten().map(Payload::from_bytes));
        Ok(tasks.map(|task| Payload::from_bytes(bundles[task % size].take())).collect())
    }
}
