//! Searches at one radius across borders. Only points within that radius of a border can be close to
//! another domain's, so a domain puts those in an index of their own, as hosts for its neighbours' guests.

use super::guests::Guests;
use crate::Result;
use crate::device::{Buffer, Device, View};
use crate::points::domains::{Arrivals, Owner, Party, Resident};
use crate::points::index::Index;
use crate::points::kernels::{self, Destinations, FaceArgs, Traveller, UnpackArgs};
use crate::points::searcher::Searcher;
use crate::points::tuning::SearchTuning;

/// The positions of a domain that may be within `key` of another's, unless they are `settled`.
pub fn skin(domain: &Resident, key: f64, settled: View<u64>) -> Result<Buffer<u32>> {
    let arguments = FaceArgs { reach: key, settled, ..domain.faces() };
    domain.index.device().select(kernels::flag_leavers, domain.len(), arguments)
}

/// What the hosts or the guests of a meeting have brought along, by position.
pub struct Badges {
    pub ids: Buffer<u32>,
    pub names: Buffer<u32>,
}

impl Badges {
    /// `order` has the traveller at each position.
    fn new(device: &Device, travellers: View<Traveller>, order: &Buffer<u32>) -> Result<Self> {
        let (mut names, mut ids) = (device.allocate(order.len())?, device.allocate(order.len())?);
        let (groups, to) = (names.view_mut(), ids.view_mut());
        let arguments = UnpackArgs { travellers, groups, ids: to, ..Default::default() };
        device.run(kernels::unpack_travellers, order.len(), arguments)?;
        let arranged = |column: Buffer<u32>| device.gather(column.view(), order.view());
        Ok(Self { ids: arranged(ids)?, names: arranged(names)? })
    }
}

/// Takes the `guests` to the domains that they may be close to, whose hosts come from another party or else
/// from the same. With one party, each close pair across a border meets just once. `welcome` makes what a
/// domain keeps from one `visit` of a batch to the next. All workers call this together.
pub fn meet<'a, T>(
    owner: &mut Owner<'a>,
    (hosts, guests): (Option<&Party>, &mut Party),
    welcome: impl Fn(&mut Index, Badges) -> Result<T>,
    mut visit: impl FnMut(&Owner, &mut T, Guests<'_, 'a>, Badges) -> Result<()>,
) -> Result<()> {
    owner.unload();
    let (device, width) = (owner.device, owner.width());
    let destinations = if hosts.is_some() { Destinations::Abroad } else { Destinations::Inviting };
    let (batch, mut current) = (owner.visitor_batch(SearchTuning::TILES_K), None);
    owner.route(guests, destinations, batch, |owner, guests, arrivals| {
        let (Arrivals { domain, travellers, rows }, hosts) = (arrivals, hosts.unwrap_or(guests));
        let own = hosts.from(domain);
        if own.is_empty() {
            return device.allocate(0);
        }
        current.take_if(|(number, _, _)| *number != domain);
        let (_, index, state) = match &mut current {
            Some(current) => current,
            none => {
                let own_rows = hosts.rows.view(device)?.slice(own.start * width..own.end * width);
                let mut index = owner.index_of(&[own_rows])?;
                let travellers = hosts.travellers.view(device)?.slice(own);
                let badges = Badges::new(device, travellers, index.ids())?;
                let state = welcome(&mut index, badges)?;
                none.insert((domain, index, state))
            }
        };
        let points = owner.hold(&[rows.view()])?;
        drop(rows);
        let guests = Guests::new(index, points)?;
        let badges = Badges::new(device, travellers.view(), guests.rows_by_position())?;
        drop(travellers);
        visit(owner, state, guests, badges).and_then(|()| device.allocate(0))
    })
}
