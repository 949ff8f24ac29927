//! All the workers of a job, as one process sees them.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::member::Control;
use super::worker::{Worker, WorkerStatistics};
use super::{Alarm, Link, Member, Transport, coordinator, nccl};
use crate::device::{Device, require};
use crate::progress::Progress;
use crate::{Error, Result};

/// What each worker tells the others of itself.
#[derive(Serialize, Deserialize)]
struct Profile {
    name: String,
    is_gpu: bool,
    memory: u64,
    /// Where NCCL would see this worker, or why it cannot be used.
    nccl_place: Result<String, String>,
}

pub struct Team {
    /// Those of this process.
    workers: Vec<Worker>,
    pub(super) link: Option<Link>,
    alarm: Alarm,
    profiles: Vec<Profile>,
    transport: Transport,
    turns: Option<Mutex<()>>,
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
        let transport = if is_alone { Transport::None } else { Transport::Channel };
        let mut team = Self { workers, link, alarm, profiles: Vec::new(), transport, turns: None };

        let seeks_nccl = wanted.map_or(!is_alone, |wanted| wanted == Transport::Nccl);
        team.profiles = team.ask(|worker| Profile {
            name: worker.device.name(),
            is_gpu: worker.device.is_gpu(),
            memory: worker.device.budget().available(),
            nccl_place: if seeks_nccl { nccl::place(&worker.device) } else { Err(String::new()) },
        })?;
        match seeks_nccl.then(|| team.start_nccl()).transpose()?.flatten() {
            Some(why) if wanted.is_some() => {
                return Err(Error::device(format!("cannot use NCCL: {why}")));
            }
            Some(why) if team.leads() && team.device().is_gpu() => {
                progress.say(format!("using the channel transport: {why}"))
            }
            _ => {}
        }
        team.workers.iter().for_each(|worker| _ = worker.take_statistics());
        Ok(team)
    }

    /// Returns why that could not be done.
    fn start_nccl(&mut self) -> Result<Option<String>> {
        let mut places = HashSet::new();
        let obstacle = self.profiles.iter().find_map(|profile| match &profile.nccl_place {
            Ok(place) if places.insert(place) => None,
            Ok(_) => {
                Some(format!("{} has several workers, which NCCL does not allow", profile.name))
            }
            Err(why) => Some(why.clone()),
        });
        if obstacle.is_some() {
            return Ok(obstacle);
        }
        let start = || self.each(|member| member.start_nccl());
        let is_local = self.link.as_ref().is_none_or(Link::is_on_one_machine);
        let started = if is_local { nccl::on_loopback(start) } else { start() }?;
        for (worker, started) in self.workers.iter_mut().zip(started) {
            match started {
                Ok(communicator) => worker.nccl = Some(communicator),
                Err(why) => return Ok(Some(why)),
            }
        }
        self.transport = Transport::Nccl;
        Ok(None)
    }

    /// Lets one worker run at a time, so that each can be timed as if it had the machine to itself.
    pub fn in_turn(self, is_wanted: bool) -> Self {
        Self { turns: is_wanted.then(Mutex::default), ..self }
    }

    /// Workers in all processes.
    pub fn size(&self) -> usize {
        self.profiles.len()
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
        self.transport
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

    pub fn has_failed(&self) -> bool {
        self.alarm.check().is_err()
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
    /// ends the team.
    pub fn each<T: Send>(&self, work: impl Fn(&Member) -> Result<T> + Sync) -> Result<Vec<T>> {
        self.alarm.check()?;
        let [worker] = &self.workers[..] else {
            return coordinator::run_threads(
                &self.workers,
                &self.alarm,
                self.turns.as_ref(),
                &work,
            );
        };
        let control = self.link.as_ref().map_or(Control::Alone, Control::Ranks);
        let outcome =
            worker.guarded(|| work(&Member::new(worker, self.size(), control, &self.alarm, None)));
        Ok(vec![outcome.map_err(|error| self.alarm.raise(error))?])
    }

    /// Runs `work` on this process's first worker alone.
    pub fn first<T>(&self, work: impl FnOnce(&Member) -> Result<T>) -> Result<T> {
        let outcome = work(&Member::new(&self.workers[0], 1, Control::Alone, &self.alarm, None));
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
