//! The communicator over NCCL, and its start. Threads of one process make the same calls as
//! separate processes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::communicator::{Communicator, Incoming, Outgoing, all_reduce_on_host};
use super::control::{Control, Peers};
use super::{Link, rendezvous};
use crate::device::nccl::{self, NcclRank, Network, Stop, Version};
use crate::device::{Buffer, Device, Gpu, Reduction, View, ViewMut, hold_off_others};
use crate::message::Advise;
use crate::{Error, Result};

/// For starting, and for the exchanges that prove the start.
const START_SECONDS: u64 = 60;

/// Device memory that is left free, since NCCL sets up each of its algorithms when it first runs.
pub const HEADROOM: u64 = 256 << 20;

/// The words of a test message, and of a piece of the host's data on its way through the GPUs.
/// NCCL has another protocol for up to 16 KiB on each of up to 64 channels, so these 4 MiB exceed that.
const PIECE_WORDS: usize = 1 << 19;

/// Where NCCL would see a worker.
#[derive(Serialize, Deserialize)]
pub struct Place {
    name: String,
    /// The host and the card.
    card: String,
    uuid: String,
}

impl Place {
    /// None on the CPU.
    pub fn of(device: &Device) -> Option<Self> {
        let Device::Gpu(gpu) = device else { return None };
        let host = std::env::var("NCCL_HOSTID").unwrap_or_else(|_| rendezvous::host_name());
        let card = format!("{host} {}", gpu.info().card);
        Some(Self { name: device.name(), card, uuid: gpu.info().uuid.clone() })
    }

    /// Why workers in these places cannot use NCCL.
    pub fn obstacle(places: Vec<Option<Self>>) -> Option<String> {
        let mut by_card = HashMap::new();
        places.iter().find_map(|place| {
            let Some(place) = place else { return Some("a worker is on the CPU".into()) };
            let (other, name) = (by_card.insert(&place.card, place)?, &place.name);
            Some(if other.uuid == place.uuid {
                format!("{name} has several workers, which NCCL does not allow")
            } else {
                format!(
                    "{} and {name} are MIG slices of one card, which NCCL does not join",
                    other.name
                )
            })
        })
    }
}

/// Why workers cannot use NCCL together, given each one's version or why it has none.
pub fn mismatch(versions: Vec<Result<Version, String>>) -> Option<String> {
    versions.iter().enumerate().find_map(|(rank, version)| match (&versions[0], version) {
        (Err(why), _) | (_, Err(why)) => Some(why.clone()),
        (Ok(first), Ok(other)) => (first != other)
            .then(|| format!("NCCL is {first} on rank 0 and {other} on rank {rank}")),
    })
}

/// NCCL for the workers of this process.
pub struct Nccl {
    endpoints: Vec<Endpoint>,
    version: Version,
    /// One worker's failure stops the calls of all, and for good.
    has_failed: Arc<AtomicBool>,
}

struct Endpoint {
    rank: NcclRank,
    /// The worker's stream, outside its budget.
    device: Device,
    /// A piece to send, and one to receive.
    pieces: Mutex<[Buffer<u64>; 2]>,
}

impl Nccl {
    /// Does all that needs no other worker. The devices are GPUs.
    pub fn prepare(devices: &[&Device], link: Option<&Link>) -> Result<Self, String> {
        let is_local = link.is_none_or(Link::is_on_one_machine);
        let library = nccl::load(if is_local { Network::Loopback } else { Network::Any })?;
        let gpus = Vec::from_iter(devices.iter().filter_map(|device| match device {
            Device::Gpu(gpu) => Some(gpu),
            Device::Cpu(_) => None,
        }));
        let version = library.version;
        if version.reaches_into_peers() {
            Gpu::open_to_each_other(&gpus).map_err(|error| {
                format!("NCCL {version} writes into other GPUs' buffers, which these do not allow: {error}")
            })?;
        }
        let endpoint = |&gpu: &&Gpu| {
            let device = Device::Gpu(gpu.with_budget(u64::MAX));
            let pieces = [device.allocate(PIECE_WORDS)?, device.allocate(PIECE_WORDS)?].into();
            Ok(Endpoint { rank: NcclRank::spawn(library, gpu.clone())?, device, pieces })
        };
        let endpoints = gpus.iter().map(endpoint).collect::<Result<_>>();
        let endpoints = endpoints.map_err(|error| error.to_string())?;
        Ok(Self { endpoints, version, has_failed: Arc::default() })
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    pub fn communicator<'a>(&'a self, control: &'a Control<'a>) -> NcclCommunicator<'a> {
        let is_among_threads = matches!(control.peers, Peers::Threads(_));
        let endpoint =
            &self.endpoints[if is_among_threads { control.rank_and_size().0 } else { 0 }];
        NcclCommunicator { nccl: self, endpoint, control, is_among_threads, deadline: None }
    }

    /// Joins the other workers, and tests every connection and operation that a job can use. The
    /// inner error is why some worker could not, and every worker gets the same.
    pub fn start(&self, control: &Control) -> Result<Result<(), String>> {
        let deadline = Some(Instant::now() + Duration::from_secs(START_SECONDS));
        let communicator = NcclCommunicator { deadline, ..self.communicator(control) };
        let (rank, size) = control.rank_and_size();
        let id = if rank == 0 { communicator.endpoint.rank.new_id() } else { Ok(Vec::new()) };
        let id = match control.share(id.map_err(|error| error.to_string()))?.swap_remove(0) {
            Ok(id) => id,
            Err(why) => return Ok(Err(why)),
        };
        for stage in 0..=size {
            let outcome = match stage {
                0 => communicator.together(|nccl, stop| nccl.join(&id, rank, size, stop))?,
                _ if stage < size => communicator.test_shift(stage)?,
                _ => communicator.test_all_reduce()?,
            };
            let failure = outcome.err().filter(|error| !matches!(error, Error::Cancelled));
            control.alarm.check()?;
            let failures = control.share(failure.as_ref().map(Error::to_string))?;
            if let Some(why) = failures.into_iter().flatten().next() {
                return Ok(Err(why));
            }
        }
        Ok(Ok(()))
    }
}

impl Drop for Nccl {
    fn drop(&mut self) {
        // NCCL frees device memory as it ends.
        let _quiet = hold_off_others();
        self.endpoints.iter_mut().for_each(|endpoint| endpoint.rank.close());
        self.endpoints.clear();
    }
}

pub struct NcclCommunicator<'a> {
    nccl: &'a Nccl,
    endpoint: &'a Endpoint,
    control: &'a Control<'a>,
    is_among_threads: bool,
    /// Until the start is proven.
    deadline: Option<Instant>,
}

impl NcclCommunicator<'_> {
    /// Among threads, none starts its operation before all have allocated and are idle. No thread of
    /// the process then allocates, and none frees a buffer that a peer may be writing, until every
    /// operation has ended. The inner error is this worker's own, or `Cancelled` if another's failed.
    fn together(
        &self,
        operation: impl FnOnce(&NcclRank, Stop) -> Result<()>,
    ) -> Result<Result<()>> {
        let barrier =
            || if self.is_among_threads { self.control.share(()).map(drop) } else { Ok(()) };
        self.endpoint.device.synchronize()?;
        barrier()?;
        let _quiet = (self.is_among_threads && self.rank() == 0).then(hold_off_others);
        barrier()?;

        let (alarm, has_failed, deadline) =
            (self.control.alarm.clone(), self.nccl.has_failed.clone(), self.deadline);
        let stop = Arc::new(move || match deadline {
            _ if has_failed.load(Relaxed) => Err(Error::Cancelled),
            Some(deadline) if Instant::now() > deadline => {
                Err(Error::device(format!("NCCL did not start within {START_SECONDS} s")))
            }
            _ => alarm.check(),
        });
        let outcome = self.control.clock.waiting(|| operation(&self.endpoint.rank, stop));
        self.nccl.has_failed.fetch_or(outcome.is_err(), Relaxed);
        barrier()?;
        Ok(if self.nccl.has_failed() { outcome.and(Err(Error::Cancelled)) } else { outcome })
    }

    /// The same for a job, which any failure ends.
    fn run(&self, operation: impl FnOnce(&NcclRank, Stop) -> Result<()>) -> Result<()> {
        let outcome = match self.nccl.has_failed() {
            true => Err(Error::device("NCCL has failed in an earlier call")),
            false => self.together(operation)?,
        };
        let Err(Error::Device(cause)) = outcome else { return outcome };
        self.control.alarm.check()?;
        Err(Error::Device(cause.give("transport", "channel").when("to do without it")))
    }

    /// The workers `distance` places after and before this one, in a ring.
    fn neighbours(&self, distance: usize) -> (usize, usize) {
        let (rank, size) = self.control.rank_and_size();
        ((rank + distance) % size, (rank + size - distance) % size)
    }

    fn test_shift(&self, distance: usize) -> Result<Result<()>> {
        let (to, from) = self.neighbours(distance);
        self.test(test_words(from), |nccl, own, room, stop| {
            nccl.exchange(&[(to, own.bytes())], &[(from, room.bytes())], stop)
        })
    }

    fn test_all_reduce(&self) -> Result<Result<()>> {
        self.test(test_words(0), |nccl, _, room, stop| {
            nccl.all_reduce(room, Reduction::Minimum, stop)
        })
    }

    /// Fills both pieces with this worker's words, and expects `operation` to leave others in the second.
    fn test(
        &self,
        expected: Vec<u64>,
        operation: impl FnOnce(&NcclRank, View<u64>, ViewMut<u64>, Stop) -> Result<()>,
    ) -> Result<Result<()>> {
        let (device, own) = (&self.endpoint.device, test_words(self.rank()));
        let mut pieces = self.endpoint.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        pieces.iter_mut().try_for_each(|piece| device.copy(piece.view_mut(), View::of(&own)))?;
        let [own, room] = &mut *pieces;
        let outcome =
            self.together(|nccl, stop| operation(nccl, own.view(), room.view_mut(), stop))?;
        if outcome.is_ok() && device.read(room.view())? != expected {
            return Ok(Err(Error::device("NCCL garbled a test message")));
        }
        Ok(outcome)
    }

    /// Between processes, the host's data passes through the GPUs in pieces, since NCCL may have a
    /// faster network than the sockets do. Workers pair off at each distance in turn.
    fn exchange_in_pieces(&self, sends: &[(usize, View<u8>)], receives: &[Incoming]) -> Result<()> {
        let device = &self.endpoint.device;
        let mut pieces = self.endpoint.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        let [outgoing, incoming] = &mut *pieces;
        let (incoming, most) = (incoming.view_mut().bytes(), size_of::<[u64; PIECE_WORDS]>());
        let cuts = |len: usize| (0..len).step_by(most).map(move |at| at..len.min(at + most));
        for (to, from) in (1..self.size()).map(|distance| self.neighbours(distance)) {
            let mut sends = (sends.iter().filter(|send| send.0 == to))
                .flat_map(|(_, bytes)| cuts(bytes.len()).map(|cut| bytes.slice(cut)));
            let mut rooms = (receives.iter().filter(|receive| receive.0 == from))
                .flat_map(|(_, room)| cuts(room.len()).map(|cut| room.slice(cut)));
            while let (bytes, room) = (sends.next(), rooms.next())
                && (bytes.is_some() || room.is_some())
            {
                if let Some(bytes) = bytes {
                    device.copy(outgoing.view_mut().bytes().slice(0..bytes.len()), bytes)?;
                }
                let send = bytes.map(|it| (to, outgoing.view().bytes().slice(0..it.len())));
                let receive = room.map(|it| (from, incoming.slice(0..it.len())));
                self.run(|nccl, stop| nccl.exchange(send.as_slice(), receive.as_slice(), stop))?;
                if let Some(room) = room {
                    device.copy(room, incoming.slice(0..room.len()))?;
                }
            }
        }
        Ok(())
    }
}

/// They differ from worker to worker and from place to place, and worker 0 has the least.
fn test_words(rank: usize) -> Vec<u64> {
    (0..PIECE_WORDS as u64).map(|place| (rank as u64) << 32 | place).collect()
}

impl Communicator for NcclCommunicator<'_> {
    fn rank(&self) -> usize {
        self.control.rank_and_size().0
    }

    fn size(&self) -> usize {
        self.control.rank_and_size().1
    }

    fn exchange(&self, device: &Device, sends: &[Outgoing], receives: &[Incoming]) -> Result<()> {
        let sends = Vec::from_iter(sends.iter().flat_map(|send| {
            send.to.clone().filter(|&to| to != self.rank()).map(|to| (to, send.bytes))
        }));
        if !device.is_gpu() {
            return self.exchange_in_pieces(&sends, receives);
        }
        device.synchronize()?;
        let is_idle = sends.is_empty() && receives.is_empty();
        self.run(|nccl, stop| if is_idle { Ok(()) } else { nccl.exchange(&sends, receives, stop) })
    }

    fn all_reduce(&self, device: &Device, words: ViewMut<u64>, by: Reduction) -> Result<()> {
        if !device.is_gpu() {
            return all_reduce_on_host(self, device, words, by);
        }
        device.synchronize()?;
        self.run(|nccl, stop| nccl.all_reduce(words, by, stop))
    }
}
