//! Tasks whose results are wanted on the host of every process, as those of points are.

use std::ops::Range;

use super::{Payload, Team};
use crate::Result;
use crate::device::Device;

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
            member.all_gather_among_ranks(bundle.into_bytes())
        })?;
        let mut bundles = Vec::from_iter(bundles.into_iter().flatten().map(Payload::from_bytes));
        Ok(tasks.map(|task| Payload::from_bytes(bundles[task % size].take())).collect())
    }
}
