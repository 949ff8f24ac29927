//! Opening the devices while the input is read: starting a GPU takes as long as reading a large file.

use std::cell::{Cell, OnceCell};
use std::thread::{self, JoinHandle};

use crate::{Engine, EngineBuilder, Result};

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
