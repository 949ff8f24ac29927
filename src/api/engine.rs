//! An engine, which keeps its devices from one call to the next.

use std::cell::Cell;
use std::sync::Arc;

use crate::device::{CallersContext, Device};
use crate::engine::{DeviceSelector, Devices, Run, Statistics, Team, Transport, timed};
use crate::progress::{Progress, Silent};
use crate::{Error, Result, device};

/// The bytes in `count` gibibytes.
pub const fn gib(count: u64) -> u64 {
    count.saturating_mul(1 << 30)
}

/// The bytes in `count` mebibytes.
pub const fn mib(count: u64) -> u64 {
    count.saturating_mul(1 << 20)
}

impl Devices {
    /// The GPU with this number, or else the CPU.
    pub(crate) fn of(gpu: Option<usize>) -> Self {
        gpu.map_or(Self::cpu(), |ordinal| Self::gpus([ordinal]))
    }
}

/// Workers on the CPU or on GPUs.
///
/// An engine does one thing at a time, so it can move to another thread but cannot be shared. On
/// the host it uses the rayon pool that it is called from. Its GPU memory is free for others a
/// second after it is dropped.
pub struct Engine {
    selector: DeviceSelector,
    repeat: u32,
    /// None before it is needed, and after it has failed.
    team: Cell<Option<Team>>,
    statistics: Cell<Statistics>,
}

/// The choices that make an [`Engine`].
#[derive(Clone)]
#[must_use]
pub struct EngineBuilder {
    pub(crate) selector: DeviceSelector,
    repeat: u32,
}

impl EngineBuilder {
    /// What to compute on. The default is [`Devices::Automatic`].
    pub fn devices(mut self, devices: Devices) -> Self {
        self.selector.devices = devices;
        self
    }

    /// Caps each worker's memory, which by default is what is free. Larger work is split.
    pub fn memory_limit(mut self, bytes: impl Into<Option<u64>>) -> Self {
        self.selector.memory_limit = bytes.into();
        self
    }

    /// Demands a transport. The default is NCCL where it can be used.
    pub fn transport(mut self, transport: impl Into<Option<Transport>>) -> Self {
        self.selector.transport = transport.into();
        self
    }

    /// Who hears of the work, and can cancel it.
    pub fn progress(mut self, progress: Arc<dyn Progress>) -> Self {
        self.selector.progress = progress;
        self
    }

    /// Solves everything `count` more times, and reports the median time.
    pub(crate) fn repeat(self, count: u32) -> Self {
        Self { repeat: count, ..self }
    }

    /// Lets one worker run at a time, so that workers on one GPU can be timed apart.
    pub(crate) fn in_turn(mut self, is_wanted: bool) -> Self {
        self.selector.in_turn = is_wanted;
        self
    }

    /// Opens the devices, which takes a few tenths of a second for a process's first GPU.
    pub fn build(self) -> Result<Engine> {
        let engine = self.build_unopened();
        engine.on_worker(|_| Ok(())).map(|()| engine)
    }

    pub(crate) fn build_unopened(self) -> Engine {
        Engine {
            selector: self.selector,
            repeat: self.repeat,
            team: None.into(),
            statistics: Cell::default(),
        }
    }
}

/// What an [`Engine`] can load: a [`Graph`](crate::Graph) or [`Points`](crate::Points).
pub trait Load<'a> {
    /// The input on its engine.
    type Loaded;

    /// The same as [`Engine::load`].
    fn load_onto(&self, engine: &'a Engine) -> Result<Self::Loaded>;
}

impl Engine {
    /// Starts from the default of every choice.
    pub fn builder() -> EngineBuilder {
        let selector = DeviceSelector {
            devices: Devices::Automatic,
            memory_limit: None,
            cpu_memory: None,
            transport: None,
            oldest_kernels: false,
            modules: Vec::new(),
            expects_large_input: false,
            in_turn: false,
            link: None,
            progress: Arc::new(Silent),
        };
        EngineBuilder { selector, repeat: 0 }
    }

    /// Checks an input, and makes it ready for this engine's algorithms.
    ///
    /// What the first of those copies to a GPU, and the index that it builds of points, stay there for
    /// the next ones, if they leave most of its memory free. Dropping the loaded input frees them.
    pub fn load<'a, T: Load<'a>>(&'a self, input: &T) -> Result<T::Loaded> {
        input.load_onto(self)
    }

    /// How the work since the last such call was done.
    pub fn take_statistics(&self) -> Result<Statistics> {
        let mut statistics = self.statistics.take();
        statistics.parts = statistics.parts.max(1);
        if let Some(team) = self.team.take() {
            (statistics.workers, statistics.peak_device_bytes) = team.take_statistics()?;
            statistics.devices = statistics.workers.iter().map(|it| it.device.clone()).collect();
            statistics.transport = team.transport();
            self.team.set(Some(team));
        }
        Ok(statistics)
    }

    /// To be held while this thread may use a GPU.
    pub(crate) fn callers_context(&self) -> Option<CallersContext> {
        if let Devices::CpuWorkers(_) = self.selector.devices {
            None
        } else {
            CallersContext::save()
        }
    }

    pub(crate) fn record<T>(
        &self,
        work: impl FnOnce(&mut Statistics, &dyn Progress) -> Result<T>,
    ) -> Result<T> {
        self.selector.progress.check()?;
        let mut statistics = self.statistics.take();
        let outcome = work(&mut statistics, &*self.selector.progress);
        self.statistics.set(statistics);
        self.selector.progress.check().and(outcome)
    }

    /// For work that more GPUs would not help.
    pub(crate) fn on_worker<T>(&self, work: impl FnOnce(&mut Run) -> Result<T>) -> Result<T> {
        self.run(|_| true, work)
    }

    /// What `import` makes of arrays on `gpu`, if that is the only worker's device and has room.
    pub(super) fn import<T>(
        &self,
        gpu: Option<usize>,
        import: impl FnOnce(&Device) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        if self.selector.devices != Devices::of(gpu) {
            return Ok(None);
        }
        let imported = self.on_worker(|run| {
            let device = run.team.device();
            device.wait_for_default_stream()?;
            timed(&mut run.statistics.seconds.upload, || import(device))
        });
        if let Err(Error::OutOfDeviceMemory(_)) = imported { Ok(None) } else { imported }
    }

    /// Takes more GPUs, if that is left to us, unless the work `fits` the team.
    pub(crate) fn run<T>(
        &self,
        fits: impl Fn(&Team) -> bool,
        work: impl FnOnce(&mut Run) -> Result<T>,
    ) -> Result<T> {
        let _callers = self.callers_context();
        self.record(|statistics, progress| {
            let team = self.team.take().map_or_else(|| self.selector.team(), Ok)?;
            let mut team = if fits(&team) { team } else { self.selector.larger_team(team)? };
            team.measure_memory();
            let outcome = work(&mut Run { team: &team, statistics, repeat: self.repeat, progress });
            self.team.set(team.after_call());
            outcome
        })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let Some(_callers) = self.callers_context() else { return };
        self.team.take();
        device::release_memory_when_idle();
    }
}
