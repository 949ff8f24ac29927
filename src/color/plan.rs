//! Which workers colour which vertices, and where each keeps its share.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::footprint::Footprint;
use crate::Result;
use crate::device::Device;
use crate::engine::{Member, Parts, Plan, Request, Run, Splitting, Team};
use crate::model::{Bits, Edges};

/// From the fastest to the slowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    Device,
    /// The host makes the lists, and the device reads each from there when it needs it.
    Streamed,
    Host,
}

impl Place {
    /// Messages cannot pass between a GPU and the host, so the workers go there together.
    pub fn choose(member: &Member, footprint: Footprint, has_nets: bool) -> Result<Self> {
        let own = Self::on(member.device(), footprint, has_nets);
        Ok(if member.share(own)?.contains(&Self::Host) { Self::Host } else { own })
    }

    fn on(device: &Device, footprint: Footprint, has_nets: bool) -> Self {
        let room = device.budget().available();
        if footprint.bytes() <= room && (footprint.suits_a_gpu() || !device.is_gpu()) {
            Self::Device
        } else if footprint.streamed_bytes() <= room && !has_nets {
            Self::Streamed
        } else {
            Self::Host
        }
    }

    /// Tells the user how the job was done, unless it ran whole on its only worker.
    pub fn announce(self, workers: usize, footprint: Footprint, run: &mut Run) {
        let sizes = Plan::sizes(footprint.bytes(), run.team.memory());
        let how = match self {
            Self::Device if workers < run.team.size() => "one worker does this job alone".into(),
            Self::Device => sizes,
            Self::Streamed => format!("the lists are streamed from the host, since {sizes}"),
            Self::Host => format!("the host colours it, since {sizes}"),
        };
        let is_whole = self == Self::Device && run.team.size() == 1;
        run.statistics.parts = run.statistics.parts.max(workers as u32);
        run.announce(Plan::of(workers as u32, &how).reason, is_whole);
    }
}

/// The parts whose vertices the workers own. Without any, they own ranges of numbers.
pub struct Owners(pub Option<Arc<Parts>>);

impl Owners {
    /// Partitioning takes more time and memory than colouring, so it is done only if that is asked for.
    pub fn choose(
        graph: &Edges,
        footprint: Footprint,
        splitting: &Splitting,
        run: &mut Run,
    ) -> Result<Self> {
        if splitting.is_demanded() {
            let count = splitting.count.unwrap_or(run.team.size() as u32);
            let request =
                Request { graph, count, cost: footprint.demand().cost, may_be_rough: false };
            splitting.make(request, false, Some(run.team), run.statistics, run.progress)?;
        }
        Ok(Self(splitting.latest.borrow().clone()))
    }

    /// The rank that owns a vertex.
    pub fn of_vertex(&self, team: &Team, vertices: usize) -> impl Fn(u32) -> u32 + Sync + use<'_> {
        let ends = Vec::from_iter((0..team.size()).map(|rank| team.share_of(rank, vertices).end));
        move |vertex| match &self.0 {
            None => ends.iter().filter(|&&end| end <= vertex as usize).count() as u32,
            Some(parts) => parts.of(vertex) % ends.len() as u32,
        }
    }

    pub fn own(&self, team: &Team, rank: usize, vertices: usize) -> Bits {
        let (range, workers) = (team.share_of(rank, vertices), team.size() as u32);
        match &self.0 {
            None => Bits::from_fn(vertices, |vertex| range.contains(&vertex)),
            Some(parts) => {
                let is_own =
                    Vec::from_iter((0..parts.count()).map(|part| part % workers == rank as u32));
                Bits::from_fn(vertices, |vertex| is_own[parts.of(vertex as u32) as usize])
            }
        }
    }
}
