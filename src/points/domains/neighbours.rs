//! Nearest neighbours over domains. The lists are on the host.

use rayon::prelude::*;

use super::owner::{Owner, in_domains};
use super::results::Column;
use super::tour::{Party, Tour};
use crate::Result;
use crate::device::NONE;
use crate::engine::{Run, Team};
use crate::points::kernels::Traveller;
use crate::points::searcher::Searcher;
use crate::points::tuning::CPU_TASK;
use crate::points::{Lists, Space};

struct Columns {
    k: usize,
    keys: Column<f64>,
    others: Column<u32>,
}

impl Columns {
    fn new(queries: u32, k: usize) -> Self {
        Self { k, keys: Column::new(queries as usize, k), others: Column::new(queries as usize, k) }
    }

    fn write(&self, ids: &[u32], (keys, others): (Vec<f64>, Vec<u32>)) -> Result<()> {
        self.keys.write(ids, &keys).and(self.others.write(ids, &others))
    }

    fn write_party(&self, party: &Party) -> Result<()> {
        let places = party.lists.par_iter().with_min_len(CPU_TASK);
        self.write(&party.ids(), places.map(|it| (it.key, it.id)).unzip())
    }

    fn complete(self, team: &Team) -> Result<Lists> {
        Lists::on_host(self.k, self.keys.complete(team)?, self.others.complete(team)?)
    }
}

/// Each point's `k` nearest others.
pub fn lists_by_id(space: &Space, k: usize, run: &mut Run) -> Result<Lists> {
    in_domains(space, 28 * k as u64 + 16, k, run, |domains, team| {
        let columns = Columns::new(space.count(), k);
        team.each(|member| {
            let (mut owner, mut party) = (Owner::new(member, domains), Party::new(Vec::new(), k));
            for (domain, ids) in owner.filled() {
                let index = owner.load(domain)?;
                let lists = index.nearest(k)?;
                party.add(
                    (domain, ids),
                    index,
                    &lists,
                    &domains.leavers(domain, index, lists.keys.view(), k)?,
                )?;
                columns
                    .write(ids, lists.by_id(index.ids(), &index.arranged(ids)?)?.into_host()?)?;
            }
            owner.tour(&mut party, Tour::abroad(domains.space))?;
            columns.write_party(&party)
        })?;
        columns.complete(team)
    })
}

/// The `k` nearest points of each query. Queries have the form of the points.
pub fn lists_of_queries(space: &Space, queries: &Space, k: usize, run: &mut Run) -> Result<Lists> {
    let queries = &queries.on_host()?;
    in_domains(space, 0, k, run, |domains, team| {
        let (columns, homes) = (Columns::new(queries.count(), k), domains.homes_of(queries)?);
        let homes = homes.view().on_host();
        team.each(|member| {
            let mut owner = Owner::new(member, domains);
            // Without boxes, no domain is nearer than another.
            let is_own = |id: usize| match domains.axes {
                0 => id % member.size() == member.rank(),
                _ => owner.own.contains(&(homes[id] as usize)),
            };
            let home = |id: usize| if domains.axes == 0 { NONE } else { homes[id] };
            let own = (0..homes.len()).filter(|&id| is_own(id));
            let mut party =
                Party::new(own.map(|id| Traveller::new(id as u32, home(id), 0)).collect(), k);
            for stays_home in [true, false] {
                owner.tour(&mut party, Tour { stays_home, ..Tour::abroad(queries) })?;
            }
            columns.write_party(&party)
        })?;
        columns.complete(team)
    })
}
