//! The collective in host memory.

use crossbeam_channel::{Receiver, Sender};

use super::Collective;
use crate::engine::Link;
use crate::{Error, Result};

/// A worker that sends to its process's first.
struct Spoke(Sender<Vec<u8>>);

struct Hub {
    spokes: Vec<Receiver<Vec<u8>>>,
    link: Option<Link>,
}

/// One for each of this process's workers.
pub fn connect(workers: usize, link: Option<Link>) -> Vec<Box<dyn Collective>> {
    let (senders, spokes): (Vec<_>, _) =
        (1..workers).map(|_| crossbeam_channel::unbounded()).unzip();
    let hub: Box<dyn Collective> = Box::new(Hub { spokes, link });
    std::iter::once(hub)
        .chain(senders.into_iter().map(|sender| Box::new(Spoke(sender)) as _))
        .collect()
}

fn gone<E>(_: E) -> Error {
    Error::device("a worker is gone")
}

impl Collective for Spoke {
    fn all_gather(&mut self, own: Vec<u8>, _: &[usize], _: bool) -> Result<Vec<Vec<u8>>> {
        self.0.send(own).map_err(gone).map(|()| Vec::new())
    }
}

impl Collective for Hub {
    fn all_gather(&mut self, own: Vec<u8>, _: &[usize], _: bool) -> Result<Vec<Vec<u8>>> {
        match &self.link {
            Some(link) => link.all_gather(own),
            None => std::iter::once(Ok(own))
                .chain(self.spokes.iter().map(|spoke| spoke.recv().map_err(gone)))
                .collect(),
        }
    }
}
