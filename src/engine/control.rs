//! A worker's line to the others for small values, which needs no device.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::channels::Channels;
use super::clock::Clock;
use super::{Alarm, Link};
use crate::Result;

/// Who the others are.
#[derive(Clone, Copy)]
pub enum Peers<'a> {
    None,
    Ranks(&'a Link),
    Threads(&'a Channels<'a>),
}

pub struct Control<'a> {
    pub peers: Peers<'a>,
    pub alarm: &'a Alarm,
    pub clock: Clock<'a>,
}

impl Control<'_> {
    /// This worker's place among its peers, and their number with it.
    pub fn rank_and_size(&self) -> (usize, usize) {
        match self.peers {
            Peers::None => (0, 1),
            Peers::Ranks(link) => (link.rank(), link.size()),
            Peers::Threads(channels) => (channels.rank, channels.inboxes.len()),
        }
    }

    /// Every worker's small value, by rank. No worker returns before all have called.
    pub fn share<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        self.clock.waiting(|| match self.peers {
            Peers::None => Ok(vec![own]),
            Peers::Ranks(link) => link.all_gather_values(&own),
            Peers::Threads(channels) => {
                let all =
                    channels.share(serde_json::to_vec(&own).expect("a value is plain data"))?;
                let parse =
                    |value: &Vec<u8>| serde_json::from_slice(value).expect("all share one type");
                Ok(all.iter().map(parse).collect())
            }
        })
    }
}
