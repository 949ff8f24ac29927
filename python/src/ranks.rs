//! This process's place among those of one job, and how it meets them.

use std::io;
use std::path::{Path, PathBuf};

use mst_cluster::Error;
use mst_cluster::internal::{self, Board, Meeting, Rank};
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use crate::background;

/// The class `Seat` of python/mst_cluster/_ranks.py.
#[derive(FromPyObject)]
pub struct Seat {
    /// Its rank, the size, and the two on its machine. None leaves them to the launcher.
    place: Option<[usize; 4]>,
    is_on_loopback: bool,
    board: Venue,
    seconds: Option<u32>,
}

#[derive(FromPyObject)]
enum Venue {
    File(PathBuf),
    Object(Py<PyAny>),
}

/// An object of the protocol `Board` there.
struct PythonBoard(Py<PyAny>);

impl PythonBoard {
    fn call(
        &self,
        method: &str,
        arguments: impl for<'py> PyCallArgs<'py>,
    ) -> Result<Option<String>, String> {
        let call =
            |py: Python| self.0.call_method1(py, method, arguments)?.extract::<Option<String>>(py);
        let outcome =
            Python::try_attach(|py| call(py).map_err(|error| error.value(py).to_string()));
        outcome.unwrap_or_else(|| Err("Python is ending".into()))
    }
}

impl Board for PythonBoard {
    fn name(&self) -> &Path {
        Path::new("the scheduler")
    }

    fn post(&self, text: &str) -> io::Result<()> {
        self.call("post", (text.to_owned(),)).map(drop).map_err(io::Error::other)
    }

    fn read(&self) -> Option<String> {
        self.call("read", ()).ok()?
    }

    fn check(&self) -> mst_cluster::Result<()> {
        self.call("check", ()).map(drop).map_err(|cause| Error::Device(cause.into()))
    }

    fn host(&self) -> Option<String> {
        self.call("host", ()).ok()?
    }
}

impl Seat {
    pub fn into_meeting(self) -> Meeting {
        let Self { place, is_on_loopback, board, seconds } = self;
        let given = place.map(|[index, size, local_index, local_size]| Rank {
            index,
            size,
            local_index,
            local_size: Some(local_size),
            is_on_loopback,
        });
        let board: Box<dyn Board + Send> = match board {
            Venue::File(path) => Box::new(path),
            Venue::Object(object) => Box::new(PythonBoard(object)),
        };
        let rank = given.or_else(Rank::from_environment).expect("only a rank takes a seat");
        Meeting { rank, board, seconds }
    }
}

/// The rank, the size, and whether all ranks are on this machine, if a launcher has said.
#[pyfunction]
pub fn launched() -> Option<(usize, usize, bool)> {
    Rank::from_environment().map(|it| (it.index, it.size, it.local_size == Some(it.size)))
}

/// Meets the other ranks only to tell them why this one takes no part.
#[pyfunction]
pub fn withdraw(py: Python, seat: Seat, cause: String) -> PyResult<()> {
    let meeting = seat.into_meeting();
    background::run(py, None, move |progress| {
        internal::solve_own(meeting, progress, || Err(Error::Refused(cause.into()))).ok();
        Ok(())
    })
}
