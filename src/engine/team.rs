//! All the workers of a job, as one process sees them.

use std::ops::Range;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::clock::Turns;
use super::control::Peers;
use super::nccl::{self, Nccl, Place};
use super::worker::{Worker, WorkerStatistics};
use super::{Alarm, Link, Member, Transport, coordinator};
use crate::device::{Device, require};
use crate::progress::Progress;
use crate::{Error, Result};

/// What each worker tells the others of itself.
#[derive(Serialize, Deserialize)]
struct Profile {
    is_gpu: bool,
    memory: u64,
}

pub struct Team {
    /// Before the workers, so that it ends while their devices are open.
    nccl: Option<Nccl>,
    /// Whether NCCL has had its one start, with or without success.
    has_started_nccl: bool,
    /// Those of this process.
    workers: Vec<Worker>,
    pub(super) link: Option<Link>,
    alarm: Alarm,
    profiles: Vec<Profile>,
    wanted: Option<Transport>,
    turns: Option<Turns>,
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
        let ranks = link.as_ref().map_or(0, Link::rank)..;
        let workers =
            Vec::from_iter(ranks.zip(devices).map(|(rank, device)| Worker::new(rank, device)));
        let is_alone = workers.len() == 1 && link.is_none();
        let mut team = Self {
            nccl: None,
            has_started_nccl: false,
            workers,
            link,
            alarm,
            profiles: Vec::new(),
            wanted,
            turns: None,
        };
        if wanted.map_or(!is_alone, |wanted| wanted == Transport::Nccl) {
            match team.start_nccl()? {
                Ok(nccl) => team.nccl = Some(nccl),
                Err(why) if wanted.is_some() => {
                    return Err(Error::device(format!("cannot use NCCL: {why}")));
                }
                Err(why) => team.announce_channels(&why),
            }
        }
        team.profiles = team.ask(|worker| Profile {
            is_gpu: worker.device.is_gpu(),
            memory: worker.device.budget().available(),
        })?;
        team.workers.iter().for_each(|worker| _ = worker.take_statistics());
        Ok(team)
    }

    /// The inner error is why that could not be done, and is the same in every process.
    fn start_nccl(&mut self) -> Result<Result<Nccl, String>> {
        if let Some(why) = Place::obstacle(self.ask(|worker| Place::of(&worker.device))?) {
            return Ok(Err(why));
        }
        self.has_started_nccl = true;
        let devices = Vec::from_iter(self.workers.iter().map(|worker| &worker.device));
        let prepared = Nccl::prepare(&devices, self.link.as_ref());
        let versions = self.ask(|_| prepared.as_ref().map(Nccl::version).map_err(String::clone))?;
        let started = match (nccl::mismatch(versions), prepared) {
            (Some(why), _) | (None, Err(why)) => return Ok(Err(why)),
            (None, Ok(nccl)) => {
                self.each(|member| nccl.start(&member.control))?.swap_remove(0).map(|()| nccl)
            }
        };
        // NCCL has taken device memory since the budgets were set, and may take more.
        for worker in &mut self.workers {
            if let Device::Gpu(gpu) = &mut worker.device {
                *gpu = gpu.leaving(if started.is_ok() { nccl::HEADROOM } else { 0 })?;
            }
        }
        Ok(started)
    }

    fn announce_channels(&self, why: &str) {
        if self.leads() && self.device().is_gpu() {
            self.alarm.progress().say(format!("using the channel transport: {why}"));
        }
    }

    /// The team for the next call, unless a new one should be made. A team that has started NCCL
    /// outlives a failure in its one process, since a start takes seconds and its memory may be gone.
    pub fn after_call(mut self) -> Option<Self> {
        if self.alarm.check().is_ok() {
            return Some(self);
        }
        if self.link.is_some() || !self.has_started_nccl {
            return None;
        }
        self.alarm = self.alarm.renewed();
        if self.wanted.is_none() && self.nccl.take_if(|nccl| nccl.has_failed()).is_some() {
            self.announce_channels("NCCL has failed");
        }
        Some(self)
    }

    /// Lets one worker run at a time, so that each can be timed as if it had the machine to itself.
    pub fn in_turn(self, is_wanted: bool) -> Self {
        Self { turns: is_wanted.then(Turns::default), ..self }
    }

    /// Workers in all processes.
    pub fn size(&self) -> usize {
        self.link.as_ref().map_or(self.workers.len(), Link::size)
    }

    pub fn is_one_process(&self) -> bool {
        self.link.is_none()
    }

    /// Whether this process writes the result.
    pub fn leads(&self) -> bool {
        self.workers[0].rank == 0
    }

    pub fn is_all_gpus(&self) -> bool {
        self.profiles.iter().all(|profile| profile.is_gpu)
    }

    pub fn has_gpus(&self) -> bool {
        self.profiles.iter().any(|profile| profile.is_gpu)
    }

    pub fn transport(&self) -> Transport {
        match self.nccl {
            Some(_) => Transport::Nccl,
            None if self.size() > 1 => Transport::Channel,
            None => Transport::None,
        }
    }

    /// What work may take on any worker.
    pub fn memory(&self) -> u64 {
        self.profiles.iter().map(|profile| profile.memory).min().unwrap_or(0)
    }

    /// Allows for results that a caller has left on the devices.
    pub fn measure_memory(&mut self) {
        for (profile, worker) in
            self.profiles.iter_mut().zip(&self.workers).filter(|_| self.link.is_none())
        {
            profile.memory = worker.device.budget().available();
        }
    }

    /// A worker's stretch of `count` items, in proportion to its memory.
    pub fn share_of(&self, rank: usize, count: usize) -> Range<usize> {
        // Coarse, so that equal cards get equal shares, whatever else is on them.
        let most = self.profiles.iter().map(|profile| profile.memory).max().unwrap_or(0).max(1);
        let weight = |profile: &Profile| {
            (16.0 * profile.memory as f64 / most as f64).round().max(1.0) as u128
        };
        let before = |rank: usize| self.profiles[..rank].iter().map(weight).sum::<u128>();
        let start = |rank| ((count as u128 * before(rank)).div_ceil(before(self.size()))) as usize;
        start(rank)..start(rank + 1)
    }

    /// Fails if a worker has less than the smallest possible task takes.
    pub fn require(&self, least: u64) -> Result<()> {
        require(self.memory(), least)
    }

    /// This process's first device.
    pub fn device(&self) -> &Device {
        &self.workers[0].device
    }

    /// What every worker has done since the last such call, and the most device memory that any has held.
    pub fn take_statistics(&self) -> Result<(Vec<WorkerStatistics>, u64)> {
        let all = self.ask(|worker| (worker.take_statistics(), worker.device.budget().peak()))?;
        let peak = all.iter().map(|(_, peak)| *peak).max().unwrap_or(0);
        Ok((all.into_iter().map(|(statistics, _)| statistics).collect(), peak))
    }

    /// Fails unless every process gives the same `value`.
    pub fn agree(&self, what: &str, value: impl FnOnce() -> Value) -> Result<()> {
        self.link.as_ref().map_or(Ok(()), |link| link.agree(what, value()))
    }

    /// Runs `work` on all workers at once, and returns the results of this process's. Any failure
    /// stops them all.
    pub fn each<T: Send>(&self, work: impl Fn(&Member) -> Result<T> + Sync) -> Result<Vec<T>> {
        self.alarm.check()?;
        let (alarm, nccl) = (&self.alarm, self.nccl.as_ref());
        let [worker] = &self.workers[..] else {
            return coordinator::run_threads(
                &self.workers,
                alarm,
                nccl,
                self.turns.as_ref(),
                &work,
            );
        };
        let peers = self.link.as_ref().map_or(Peers::None, Peers::Ranks);
        let outcome = worker.guarded(|| work(&Member::new(worker, peers, nccl, alarm, None)));
        Ok(vec![outcome.map_err(|error| self.alarm.raise(error))?])
    }

    /// Runs `work` on this process's first worker alone.
    pub fn first<T>(&self, work: impl FnOnce(&Member) -> Result<T>) -> Result<T> {
        let outcome = work(&Member::new(&self.workers[0], Peers::None, None, &self.alarm, None));
        self.alarm.check().and(outcome)
    }

    /// A small fact about every worker of every process.
    pub(super) fn ask<T: Serialize + DeserializeOwned>(
        &self,
        fact: impl Fn(&Worker) -> T,
    ) -> Result<Vec<T>> {
        match &self.link {
            None => Ok(self.workers.iter().map(fact).collect()),
            Some(link) => link.all_gather_values(&fact(&self.workers[0])),
        }
    }
}
