//! The communicator between processes, without NCCL.

use std::borrow::Cow;

use rayon::prelude::*;

use super::Link;
use super::clock::Clock;
use super::communicator::{Communicator, Incoming, Outgoing};
use crate::Result;
use crate::device::{Device, View};

pub struct Sockets<'a> {
    pub link: &'a Link,
    pub clock: &'a Clock<'a>,
}

impl Communicator for Sockets<'_> {
    fn rank(&self) -> usize {
        self.link.rank()
    }

    fn size(&self) -> usize {
        self.link.size()
    }

    fn exchange(&self, device: &Device, sends: &[Outgoing], receives: &[Incoming]) -> Result<()> {
        for Outgoing { to, bytes } in sends {
            let bytes: Cow<[u8]> = if bytes.is_on_gpu() {
                device.read(*bytes)?.into()
            } else {
                bytes.on_host().into()
            };
            let (link, peers) = (self.link, to.clone().into_par_iter());
            peers.filter(|&to| to != link.rank()).for_each(|to| link.send_to(to, &bytes));
        }
        receives.iter().try_for_each(|&(from, room)| {
            device.copy(room, View::of(&self.clock.waiting(|| self.link.receive_from(from))?))
        })
    }
}
