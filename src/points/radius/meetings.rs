//! Searches at one radius across borders. Only points within that radius of a border can be close to
//! another domain's, so a domain's meet those of its neighbours in an index of their own.

use crate::Result;
use crate::device::{Buffer, View};
use crate::points::domains::{Arrivals, Owner, Party, Resident};
use crate::points::index::Index;
use crate::points::kernels::{self, Destinations, FaceArgs, Traveller};
use crate::points::searcher::Searcher;

/// Some of a domain's points near its borders, and some of other domains that may be close to them.
pub struct Meeting<'a> {
    /// Its first `hosts` rows are the domain's own.
    pub index: Index<'a, 'a>,
    pub hosts: usize,
    /// By row.
    pub travellers: Buffer<Traveller>,
}

/// The positions of a domain that may be within `key` of another's, unless they are `settled`.
pub fn skin(domain: &Resident, key: f64, settled: View<u64>) -> Result<Buffer<u32>> {
    let arguments = FaceArgs { reach: key, settled, ..domain.faces() };
    domain.index.device().select(kernels::flag_leavers, domain.len(), arguments)
}

/// Gives `visit` this worker's share of the meetings of all workers' `skins`. Each close pair across a
/// border is that of a host and a guest in exactly one. All workers call this together.
pub fn meet<'a>(
    owner: &mut Owner<'a>,
    mut skins: Party,
    mut visit: impl FnMut(&Owner, Meeting<'a>) -> Result<()>,
) -> Result<()> {
    owner.unload();
    // The hosts and the guests, with their travellers, take no more than a domain does.
    let (device, width, most) = (owner.device, owner.width(), (owner.room.capacity / 3).max(1));
    owner.route(&mut skins, Destinations::Inviting, most, |owner, skins, guests| {
        let (Arrivals { travellers, rows, .. }, own) = (&guests, skins.from(guests.domain));
        for hosts in own.clone().step_by(most).map(|first| first..own.end.min(first + most)) {
            let own_rows = skins.rows.load(hosts.start * width..hosts.end * width, device)?;
            let index = owner.index_of(&[own_rows.view(), rows.view()])?;
            drop(own_rows);
            let travellers = device.concatenate(&[
                skins.travellers.view(device)?.slice(hosts.clone()),
                travellers.view(),
            ])?;
            visit(owner, Meeting { index, hosts: hosts.len(), travellers })?;
        }
        device.allocate(0)
    })
}
