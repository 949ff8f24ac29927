//! Choosing devices, and making a team of them.

use std::sync::Arc;

use super::{Link, Team, Transport};
use crate::device::{self, Budget, Device, Gpu, GpuInfo, Module};
use crate::message::Advise;
use crate::progress::Progress;
use crate::{Error, Result, memory};

const MOST_WORKERS: usize = 256;

/// What an engine computes on. Every choice gives the same results.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Devices {
    /// One GPU, or all if the work needs them. Without a GPU, the CPU.
    #[default]
    Automatic,
    /// The CPU, as this many workers that share its cores.
    CpuWorkers(usize),
    /// A worker on each of these GPUs. A number may be repeated.
    Gpus(Vec<usize>),
    /// A worker on every GPU.
    AllGpus,
}

impl Devices {
    /// The CPU.
    pub fn cpu() -> Self {
        Self::CpuWorkers(1)
    }

    /// The GPUs with these numbers, from 0.
    pub fn gpus(ordinals: impl IntoIterator<Item = usize>) -> Self {
        Self::Gpus(ordinals.into_iter().collect())
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (count, key) = match self {
            Self::CpuWorkers(count) => (*count, "workers"),
            Self::Gpus(ordinals) => (ordinals.len(), "gpus"),
            _ => return Ok(()),
        };
        let mistake = format!("there must be from 1 to {MOST_WORKERS} workers, not {count}");
        (1..=MOST_WORKERS)
            .contains(&count)
            .then_some(())
            .ok_or(Error::Usage(mistake.advise("change", key)))
    }
}

#[derive(Clone)]
pub struct DeviceSelector {
    pub devices: Devices,
    pub memory_limit: Option<u64>,
    /// The most that all workers on the CPU may take together.
    pub cpu_memory: Option<u64>,
    pub transport: Option<Transport>,
    pub oldest_kernels: bool,
    /// Kernels to load at once.
    pub modules: Vec<Module>,
    /// Whether large copies will follow, so that their pinned memory is worth making at once.
    pub expects_large_input: bool,
    pub in_turn: bool,
    pub link: Option<Link>,
    pub progress: Arc<dyn Progress>,
}

impl DeviceSelector {
    pub fn team(&self) -> Result<Team> {
        self.devices.check()?;
        let devices = match &self.devices {
            Devices::Automatic => self.any_device()?,
            Devices::CpuWorkers(count) => self.cpus(*count),
            Devices::Gpus(ordinals) => self.gpus(self.own_share(ordinals.clone()))?,
            Devices::AllGpus => self.gpus(self.own_share((0..device::gpu_count()?).collect()))?,
        };
        // One worker has nobody to reach, so NCCL's one start is kept for the larger team.
        let may_grow = || {
            self.is_our_choice()
                && devices[0].is_gpu()
                && usable_gpus().is_ok_and(|it| it.len() > 1)
        };
        let transport = self.transport.filter(|_| !may_grow());
        Ok(Team::new(devices, self.link.clone(), transport, &self.progress)?.in_turn(self.in_turn))
    }

    fn is_our_choice(&self) -> bool {
        self.devices == Devices::Automatic && self.link.is_none()
    }

    /// Every usable GPU, if the choice was left to us and there are several.
    pub fn larger_team(&self, team: Team) -> Result<Team> {
        if !self.is_our_choice() || team.size() > 1 || !team.is_all_gpus() {
            return Ok(team);
        }
        let devices: Vec<_> = (freest_first(usable_gpus()?).into_iter())
            .filter_map(|ordinal| self.gpu(ordinal, 1).ok())
            .collect();
        if devices.len() < 2 {
            return Ok(team);
        }
        Team::new(devices, None, self.transport, &self.progress)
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
                let mut attempts =
                    freest_first(ordinals).into_iter().map(|ordinal| self.gpu(ordinal, 1));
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
            self.progress.say(why.message().after("using the CPU: "));
            Ok(self.cpus(1))
        })
    }

    fn cpus(&self, workers: usize) -> Vec<Device> {
        let limit = self.memory_limit.unwrap_or_else(|| memory::host_share() / workers as u64);
        let limit = self.cpu_memory.map_or(limit, |all| limit.min(all / workers as u64));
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
        let gpu = Gpu::open(ordinal, self.memory_limit, sharers)?;
        let gpu = if self.oldest_kernels { gpu.with_oldest_kernels() } else { gpu };
        self.modules.iter().try_for_each(|&module| gpu.load(module).map(drop))?;
        if self.expects_large_input {
            gpu.prepare_copies()?;
        }
        Ok(Device::Gpu(gpu))
    }
}

/// At least one, or the reason for none.
fn usable_gpus() -> Result<Vec<usize>> {
    let check = |ordinal| GpuInfo::query(ordinal)?.ensure_supported();
    let usable: Vec<usize> =
        (0..device::gpu_count()?).filter(|&ordinal| check(ordinal).is_ok()).collect();
    if usable.is_empty() { check(0).map(|()| vec![0]) } else { Ok(usable) }
}

fn freest_first(ordinals: Vec<usize>) -> Vec<usize> {
    if ordinals.len() == 1 {
        return ordinals;
    }
    by_free_memory(ordinals, |ordinal| GpuInfo::query(ordinal).ok()?.free_bytes())
}

/// Leaves out a GPU that is nearly full, since the least memory of any worker sets the size of parts.
fn by_free_memory(ordinals: Vec<usize>, free_bytes: impl Fn(usize) -> Option<u64>) -> Vec<usize> {
    const LEAST_SHARE_OF_FREEST: u64 = 8;
    let free: Option<Vec<_>> = ordinals.iter().map(|&it| Some((free_bytes(it)?, it))).collect();
    let Some(mut free) = free else { return ordinals };
    free.sort_by_key(|&(bytes, _)| std::cmp::Reverse(bytes));
    free.iter()
        .filter(|(bytes, _)| *bytes >= free[0].0 / LEAST_SHARE_OF_FREEST)
        .map(|&(_, it)| it)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_freest_gpu_leads_and_a_nearly_full_one_is_left_out() {
        let free = [40, 2, 80, 80];
        assert_eq!(super::by_free_memory(vec![0, 1, 2, 3], |it| Some(free[it])), [2, 3, 0]);
        assert_eq!(super::by_free_memory(vec![0, 1], |_| None), [0, 1]);
    }
}
