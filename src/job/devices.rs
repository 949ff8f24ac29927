//! From the device flags to a team of workers.

use std::time::Duration;

use super::{DeviceSettings, Gpus};
use crate::device::{self, Budget, Device, Gpu, GpuInfo, Module};
use crate::engine::{Alarm, Link, Rank, Team};
use crate::progress::Progress;
use crate::{Error, Result, memory};

const RENDEZVOUS_SECONDS: u32 = 25;

/// Connects to the job's other processes, if it has any.
pub fn link(settings: &DeviceSettings, progress: &dyn Progress) -> Result<Option<Link>> {
    match (&settings.rendezvous, Rank::from_environment()) {
        (Some(_), None) => Err(Error::Usage(
            "--rendezvous needs a launcher's rank variables; start with srun, mpirun or torchrun"
                .into(),
        )),
        (Some(_), Some(_)) if settings.workers.is_some_and(|workers| workers > 1) => {
            Err(Error::Usage("each rank is one worker; leave out --workers".into()))
        }
        (Some(file), Some(rank)) if rank.size > 1 => {
            let patience = settings.rendezvous_seconds.unwrap_or(RENDEZVOUS_SECONDS);
            let alarm = Alarm::new(progress.emergency_stop());
            Link::open(rank, file, Duration::from_secs(patience.into()), alarm).map(Some)
        }
        (None, Some(rank)) if rank.size > 1 => {
            progress.notice("working alone; ranks share one job only with --rendezvous FILE");
            Ok(None)
        }
        _ => Ok(None),
    }
}

pub struct Hiring<'a> {
    pub settings: &'a DeviceSettings,
    /// The kernels that the job will need.
    pub modules: Vec<Module>,
    pub link: Option<Link>,
    pub progress: &'a dyn Progress,
}

impl Hiring<'_> {
    pub fn team(&self) -> Result<Team> {
        let wants_cpu = self.settings.cpu || self.settings.workers.is_some();
        let ordinals = match &self.settings.gpus {
            Some(_) if wants_cpu => {
                return Err(Error::Usage("choose `gpus` or `cpu`, not both".into()));
            }
            Some(Gpus::These(ordinals)) => Some(ordinals.clone()),
            Some(Gpus::All) => Some((0..device::gpu_count()?).collect()),
            None => None,
        };
        let devices = match ordinals {
            Some(ordinals) => self.gpus(self.own_share(ordinals))?,
            None if wants_cpu => self.cpus(),
            None => self.any_device()?,
        };
        Team::new(devices, self.link.clone(), self.settings.transport, self.progress)
    }

    /// Every usable GPU, if the choice was left to us and there are several.
    pub fn larger_team(&self, team: Team) -> Result<Team> {
        let is_our_choice = self.settings.gpus.is_none() && self.link.is_none();
        if !is_our_choice || matches!(team.device(), Device::Cpu(_)) {
            return Ok(team);
        }
        let devices: Vec<_> =
            (usable_gpus()?.into_iter()).filter_map(|ordinal| self.gpu(ordinal, 1).ok()).collect();
        if devices.len() < 2 {
            return Ok(team);
        }
        Team::new(devices, None, self.settings.transport, self.progress)
    }

    /// A rank takes one GPU of the list, by its place on its machine.
    fn own_share(&self, ordinals: Vec<usize>) -> Vec<usize> {
        match &self.link {
            Some(link) => vec![ordinals[link.local_rank() % ordinals.len()]],
            None => ordinals,
        }
    }

    fn any_device(&self) -> Result<Vec<Device>> {
        let opened = match (usable_gpus(), &self.link) {
            (Ok(ordinals), Some(_)) => return self.gpus(self.own_share(ordinals)),
            (Ok(ordinals), None) => {
                let mut attempts = ordinals.into_iter().map(|ordinal| self.gpu(ordinal, 1));
                let first = attempts.next().expect("there is a usable GPU");
                first.or_else(|why| attempts.find_map(Result::ok).ok_or(why))
            }
            (Err(why), Some(link)) => {
                // The ranks that have a GPU are asking who shares it.
                link.all_gather_values(&String::new())?;
                Err(why)
            }
            (Err(why), None) => Err(why),
        };
        opened.map(|gpu| vec![gpu]).or_else(|why| {
            self.progress.notice(&format!("using the CPU: {why}"));
            Ok(self.cpus())
        })
    }

    fn cpus(&self) -> Vec<Device> {
        let workers = self.settings.workers.unwrap_or(1).max(1);
        let limit = self.cap().unwrap_or(memory::host_limit() / u64::from(workers));
        (0..workers).map(|_| Device::Cpu(Budget::new(limit))).collect()
    }

    /// Workers on one GPU share its free memory evenly.
    fn gpus(&self, ordinals: Vec<usize>) -> Result<Vec<Device>> {
        let uuids = ordinals
            .iter()
            .map(|&ordinal| Ok(GpuInfo::query(ordinal)?.uuid))
            .collect::<Result<Vec<_>>>()?;
        let all = match &self.link {
            Some(link) => link.all_gather_values(&uuids[0])?,
            None => uuids.clone(),
        };
        let open =
            |(ordinal, uuid)| self.gpu(ordinal, all.iter().filter(|&other| other == uuid).count());
        ordinals.into_iter().zip(&uuids).map(open).collect()
    }

    fn gpu(&self, ordinal: usize, sharers: usize) -> Result<Device> {
        let gpu = Gpu::open(ordinal, self.cap(), sharers)?;
        self.modules.iter().try_for_each(|&module| gpu.load(module).map(drop))?;
        Ok(Device::Gpu(gpu))
    }

    fn cap(&self) -> Option<u64> {
        self.settings.device_memory.map(|bytes| bytes.0)
    }
}

/// At least one, or the reason for none.
fn usable_gpus() -> Result<Vec<usize>> {
    let check = |ordinal| GpuInfo::query(ordinal)?.ensure_supported();
    let usable: Vec<usize> =
        (0..device::gpu_count()?).filter(|&ordinal| check(ordinal).is_ok()).collect();
    if usable.is_empty() { check(0).map(|()| vec![0]) } else { Ok(usable) }
}
