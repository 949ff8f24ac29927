//! Cores that lie far beyond the lists of a tree. Visitors would carry lists of that length, so the domain
//! instead takes in the points around it, and counts its way to the cores as one device does.

use super::owner::Owner;
use crate::Result;
use crate::device::Device;
use crate::points::cores::find_cores;
use crate::points::footprint::Footprint;
use crate::points::index::Index;
use crate::points::kernels::{self, HaloArgs, Traveller};
use crate::points::rows::HeldRows;
use crate::points::tuning;

impl Owner<'_> {
    /// The ids of a domain and of the points around it within a key, which is as many of the sorted
    /// `bounds` as there is room for.
    fn halo(&self, domain: usize, bounds: &[f64]) -> Result<Option<(Vec<u32>, f64)>> {
        let (host, device, space) = (Device::host(), self.member.device(), self.domains.space);
        let (rows, count) = (HeldRows::new(host, space.clone())?, space.count() as usize);
        let most = tuning::MOST_HALO_DOMAINS * self.domains.members[domain].len();
        for percent in tuning::HALO_PERCENTILES {
            let reach = bounds[(bounds.len() - 1) * percent / 100];
            let arguments =
                HaloArgs { rows: rows.rows(), faces: self.domains.box_of(domain), reach };
            let flags = host.flag(kernels::flag_halo, count, arguments)?;
            let ranks = flags.ranks(host)?;
            let bytes = Footprint::of(space, device.is_gpu()).bytes(ranks.count as u32, 32);
            if ranks.count <= most && bytes <= device.budget().available() {
                return Ok(Some((host.release(host.flagged(&ranks, count)?)?, reach)));
            }
        }
        Ok(None)
    }

    /// Lowers the `cores` of some rows of a domain, and keeps in `unsure` those that may still be too
    /// high. A core is the key to the `k`-th nearest other.
    pub fn lower_cores(
        &mut self,
        domain: usize,
        k: usize,
        cores: &mut [f64],
        unsure: &mut Vec<Traveller>,
    ) -> Result<()> {
        if self.domains.axes == 0 || unsure.is_empty() {
            return Ok(());
        }
        self.unload();
        let mut bounds = Vec::from_iter(unsure.iter().map(|it| it.bound));
        bounds.sort_unstable_by(f64::total_cmp);
        let Some((ids, reach)) = self.halo(domain, &bounds)? else { return Ok(()) };
        let (device, points) = (self.member.device(), self.domains.space.ascending_subset(&ids)?);
        let index = Index::new(HeldRows::new(device, points)?, self.member.progress())?;
        let mut found = device.allocate(ids.len())?;
        find_cores(&index, k, &mut found)?;
        let found = index.by_row(&found)?;
        unsure.retain_mut(|point| {
            point.bound = found[ids.partition_point(|&id| id < point.id)];
            cores[point.row as usize] = point.bound;
            point.bound > reach
        });
        Ok(())
    }
}
