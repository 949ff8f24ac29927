//! Opening the devices while the input is read: starting a GPU takes as long as reading a large file.

use std::cell::{Cell, OnceCell};
use std::thread::{self, JoinHandle};

use crate::io::Data;
use crate::{Devices, Engine, EngineBuilder, Points, Result};

/// Between its start and its end, only it may talk to the other ranks.
pub struct Opening {
    builder: Cell<Option<EngineBuilder>>,
    thread: Cell<Option<JoinHandle<Result<Engine>>>>,
    engine: OnceCell<Result<Engine>>,
}

impl Opening {
    /// Unless it `is_needed` for certain, the engine opens its devices when it first uses them.
    pub fn new(builder: EngineBuilder, is_needed: bool) -> Self {
        let (builder, engine) = if is_needed {
            (Some(builder), OnceCell::new())
        } else {
            (None, Ok(builder.build_unopened()).into())
        };
        Self { builder: builder.into(), thread: None.into(), engine }
    }

    pub fn start(&self) {
        if let Some(builder) = self.builder.take() {
            self.thread.set(Some(thread::spawn(|| builder.build())));
        }
    }

    /// If no device is named or opened yet, the CPU answers before a GPU could start.
    pub fn prefer_the_cpu(&self) {
        let mut builder = self.builder.take();
        if let Some(EngineBuilder { selector, .. }) = &mut builder
            && selector.devices == Devices::Automatic
            && selector.link.is_none()
            && selector.transport.is_none()
        {
            selector.devices = Devices::cpu();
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
pub fn is_small(data: &Data, queries: Option<&Points>) -> bool {
    const MOST_EDGES: usize = 20_000;
    const MOST_COORDINATES: usize = 6000;
    match data {
        Data::Graph(graph) => graph.edge_count().max(graph.vertex_count() as usize) <= MOST_EDGES,
        Data::Points(points) => {
            let count = points.count() as usize + queries.map_or(0, |it| it.count() as usize);
            count * points.dimensions().clamp(3, 24) <= MOST_COORDINATES
        }
    }
}
