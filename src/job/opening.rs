//! Opening the devices while the input is read: starting a GPU takes as long as reading a large file.

use std::cell::{Cell, OnceCell};
use std::thread::{self, JoinHandle};

use crate::config::Settings;
use crate::{ColorProblem, Devices, Effort, Engine, EngineBuilder, Result};

/// Between its start and its end, only it may talk to the other ranks.
pub struct Opening {
    builder: Cell<Option<EngineBuilder>>,
    thread: Cell<Option<JoinHandle<Result<Engine>>>>,
    engine: OnceCell<Result<Engine>>,
}

impl Opening {
    pub fn new(builder: EngineBuilder) -> Self {
        Self { builder: Some(builder).into(), thread: None.into(), engine: OnceCell::new() }
    }

    /// Has the engine open its devices when it first uses them, unless it has started to.
    pub fn defer(&self) {
        if let Some(builder) = self.builder.take() {
            self.engine.get_or_init(|| Ok(builder.build_unopened()));
        }
    }

    pub fn start(&self) {
        if let Some(builder) = self.builder.take() {
            self.thread.set(Some(thread::spawn(|| builder.build())));
        }
    }

    /// Takes these devices, if none is named or opened yet.
    pub fn prefer(&self, devices: Devices) {
        let mut builder = self.builder.take();
        if let Some(EngineBuilder { selector, .. }) = &mut builder
            && selector.devices == Devices::Automatic
            && selector.link.is_none()
            && selector.transport.is_none()
        {
            selector.devices = devices;
        }
        self.builder.set(builder);
    }

    pub fn engine(&self) -> Result<&Engine> {
        let open = || match (self.builder.take(), self.thread.take()) {
            (Some(builder), _) => builder.build(),
            (None, thread) => {
                thread.expect("it has started").join().expect("opening devices does not panic")
            }
        };
        self.engine.get_or_init(open).as_ref().map_err(Clone::clone)
    }
}

impl Drop for Opening {
    fn drop(&mut self) {
        self.thread.take().map(JoinHandle::join);
    }
}

/// Whether the CPU takes about as long for it as a GPU that is already running would, or less.
pub fn is_small_graph(vertices: u32, edges: usize) -> bool {
    const MOST_EDGES: usize = 20_000;
    edges.max(vertices as usize) <= MOST_EDGES
}

/// The same for points, with any queries among them.
pub fn is_small_set(points: usize, dimensions: usize) -> bool {
    const MOST_COORDINATES: usize = 6000;
    points.saturating_mul(dimensions.clamp(3, 24)) <= MOST_COORDINATES
}

/// Whether the job ends within moments on the CPU, if its input is small and in memory.
pub fn is_quick(settings: &Settings) -> bool {
    let Settings { devices, run, color, partition, .. } = settings;
    let sets_devices = devices.gpus.is_some()
        || devices.workers.is_some()
        || devices.transport.is_some()
        || devices.device_memory.is_some()
        || devices.name_parts();
    let colors_plainly = color
        .iter()
        .all(|it| it.problem() == ColorProblem::Vertices && it.effort() != Effort::Best);
    !(sets_devices || partition.is_some() || run.output.is_some() || run.repeat.is_some())
        && settings.other_inputs().next().is_none()
        && colors_plainly
}
