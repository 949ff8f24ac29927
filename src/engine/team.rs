//! The coordinator: deals tasks to workers, and gathers their results and failures.

use std::collections::HashSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::collective::{Collective, Transport, channel, nccl};
use super::threads::within_share;
use super::worker::Worker;
use super::{Alarm, Link, Payload};
use crate::device::{Device, require};
use crate::progress::Progress;
use crate::{Error, Result};

/// What each worker tells the others of itself.
#[derive(Serialize, Deserialize)]
struct Member {
    name: String,
    is_gpu: bool,
    /// Where NCCL would see this worker, or why it cannot be used.
    nccl_place: Result<String, String>,
}

pub struct Team {
    // Before `workers`, so that NCCL ends while its devices are open.
    collectives: Vec<Box<dyn Collective>>,
    workers: Vec<Worker>,
    link: Option<Link>,
    members: Vec<Member>,
    transport: Transport,
    memory: u64,
}

impl Team {
    /// With a `link`, this process is one worker among others. `wanted` overrides the choice of
    /// transport.
    pub fn new(
        devices: Vec<Device>,
        link: Option<Link>,
        wanted: Option<Transport>,
        progress: &Arc<dyn Progress>,
    ) -> Result<Self> {
        assert!(devices.len() == 1 || (link.is_none() && !devices.is_empty()));
        let alarm = link.as_ref().map_or_else(|| Alarm::new(progress.clone()), Link::alarm);
        let first_rank = link.as_ref().map_or(0, Link::rank);
        let workers = (first_rank..)
            .zip(devices)
            .map(|(rank, device)| Worker::new(rank, device, alarm.clone()));
        let workers = workers.collect::<Result<Vec<_>>>()?;
        let mut team = Self {
            collectives: Vec::new(),
            workers,
            link,
            members: Vec::new(),
            transport: Transport::None,
            memory: 0,
        };

        let is_alone = team.workers.len() == 1 && team.link.is_none();
        let seeks_nccl = wanted.map_or(!is_alone, |wanted| wanted == Transport::Nccl);
        let members = team.ask(|worker| Member {
            name: worker.device.name(),
            is_gpu: matches!(worker.device, Device::Gpu(_)),
            nccl_place: if seeks_nccl { nccl::place(&worker.device) } else { Err(String::new()) },
        })?;
        team.transport = match (seeks_nccl.then(|| nccl_obstacle(&members)), wanted) {
            (Some(None), _) => Transport::Nccl,
            (Some(Some(why)), Some(_)) => {
                return Err(Error::device(format!("cannot use NCCL: {why}")));
            }
            (Some(Some(why)), None) => {
                if team.leads() && matches!(team.device(), Device::Gpu(_)) {
                    progress.say(format!("using the channel transport: {why}"));
                }
                Transport::Channel
            }
            (None, _) if is_alone => Transport::None,
            (None, _) => Transport::Channel,
        };
        team.members = members;

        team.collectives = team.connect(&alarm)?;
        team.memory =
            team.ask(|worker| worker.device.budget().available())?.into_iter().min().unwrap_or(0);
        Ok(team)
    }

    fn connect(&self, alarm: &Alarm) -> Result<Vec<Box<dyn Collective>>> {
        if self.transport != Transport::Nccl {
            return Ok(channel::connect(self.workers.len(), self.link.clone()));
        }
        let id = if self.leads() { nccl::new_id()? } else { Vec::new() };
        let id = self.gather(id)?.swap_remove(0);
        let join = |worker: &Worker, ()| {
            nccl::connect(&worker.device, &id, worker.rank, self.size(), alarm)
        };
        on_each(&self.workers, std::iter::repeat(()), join)
    }

    /// Workers in all processes.
    pub fn size(&self) -> usize {
        self.members.len()
    }

    /// Whether this process writes the result.
    pub fn leads(&self) -> bool {
        self.workers[0].rank == 0
    }

    pub fn names(&self) -> Vec<String> {
        self.members.iter().map(|member| member.name.clone()).collect()
    }

    pub fn is_all_gpus(&self) -> bool {
        self.members.iter().all(|member| member.is_gpu)
    }

    pub fn transport(&self) -> Transport {
        self.transport
    }

    /// What tasks may take on any worker.
    pub fn memory(&self) -> u64 {
        self.memory
    }

    /// Fails if a worker has less than the smallest possible task takes.
    pub fn require(&self, least: u64) -> Result<()> {
        require(self.memory, least)
    }

    pub fn has_failed(&self) -> bool {
        self.workers[0].alarm.check().is_err()
    }

    /// This process's first device, for a job that is not split.
    pub fn device(&self) -> &Device {
        &self.workers[0].device
    }

    /// The most that any worker has held.
    pub fn peak_bytes(&self) -> Result<u64> {
        Ok(self.ask(|worker| worker.device.budget().peak())?.into_iter().max().unwrap_or(0))
    }

    /// Fails unless every process gives the same `value`.
    pub fn agree(&self, what: &str, value: impl FnOnce() -> Value) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), |link| link.agree(what, value()))
    }

    /// Runs each task `t` of `tasks` on worker `t % size`: `load`, then `solve`. With `overlap`, a
    /// worker loads its next task while it solves one. Every process gets all results, in order.
    pub fn run<L: Send>(
        &mut self,
        tasks: std::ops::Range<usize>,
        overlap: bool,
        load: &(dyn Fn(&Device, usize) -> Result<L> + Sync),
        solve: &(dyn Fn(&Device, L) -> Result<Payload> + Sync),
    ) -> Result<Vec<Payload>> {
        let size = self.size();
        let work = |worker: &Worker, ()| {
            let own = tasks.clone().filter(|task| task % size == worker.rank);
            let results = worker.run(own, overlap && tasks.len() > size, load, solve)?;
            Ok(results
                .into_iter()
                .fold(Payload::default(), |all, one| all.with(&one.into_bytes()))
                .into_bytes())
        };
        let bundles = on_each(&self.workers, std::iter::repeat(()), work)?;
        let mut bundles: Vec<_> =
            self.exchange(bundles)?.into_iter().map(Payload::from_bytes).collect();
        Ok(tasks.map(|task| Payload::from_bytes(bundles[task % size].take())).collect())
    }

    /// [`Team::run`] for tasks that copy what they need as they go.
    pub fn map(
        &mut self,
        tasks: std::ops::Range<usize>,
        task: &(dyn Fn(&Device, usize) -> Result<Payload> + Sync),
    ) -> Result<Vec<Payload>> {
        self.run(tasks, false, &|_, task| Ok(task), task)
    }

    /// Sizes go first, as control: no worker enters a collective call that another will not reach.
    fn exchange(&mut self, bundles: Vec<Vec<u8>>) -> Result<Vec<Vec<u8>>> {
        let first = self.workers[0].rank;
        let sizes = self.ask(|worker| bundles[worker.rank - first].len())?;
        let shares = self.collectives.iter_mut().zip(bundles);
        let send = |worker: &Worker, (collective, bundle): (&mut Box<dyn Collective>, _)| {
            collective.all_gather(bundle, &sizes, worker.rank == first)
        };
        Ok(on_each(&self.workers, shares, send)?.swap_remove(0))
    }

    /// A small fact about every worker of every process.
    fn ask<T: Serialize + serde::de::DeserializeOwned>(
        &self,
        fact: impl Fn(&Worker) -> T,
    ) -> Result<Vec<T>> {
        match &self.link {
            None => Ok(self.workers.iter().map(fact).collect()),
            Some(link) => link.all_gather_values(&fact(&self.workers[0])),
        }
    }

    fn gather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        match &self.link {
            None => Ok(vec![bytes]),
            Some(link) => link.all_gather(bytes),
        }
    }
}

fn nccl_obstacle(members: &[Member]) -> Option<String> {
    let mut places = HashSet::new();
    members.iter().find_map(|member| match &member.nccl_place {
        Ok(place) if places.insert(place) => None,
        Ok(_) => Some(format!("{} has several workers, which NCCL does not allow", member.name)),
        Err(why) => Some(why.clone()),
    })
}

/// Runs `step` for every worker at once, each with its own share, and reports over a channel.
fn on_each<S: Send, T: Send>(
    workers: &[Worker],
    shares: impl Iterator<Item = S>,
    step: impl Fn(&Worker, S) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (report, reports) = crossbeam_channel::unbounded();
    std::thread::scope(|scope| {
        for (worker, share) in workers.iter().zip(shares) {
            let (report, step) = (report.clone(), &step);
            let work =
                move || _ = report.send((worker.rank, worker.guarded(|| step(worker, share))));
            if workers.len() == 1 {
                work()
            } else {
                drop(scope.spawn(within_share(workers.len(), work)))
            }
        }
    });
    let mut reports: Vec<_> = reports.try_iter().collect();
    reports.sort_by_key(|&(rank, _)| rank);
    reports.into_iter().map(|(_, outcome)| outcome).collect()
}
