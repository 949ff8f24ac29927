//! A worker while it runs a function together with the others.

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use crossbeam_channel::Sender;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Alarm;
use super::channels::{Event, Threads};
use super::clock::{Clock, Turns};
use super::communicator::{Alone, Communicator, Outgoing};
use super::control::{Control, Peers};
use super::nccl::Nccl;
use super::sockets::Sockets;
use super::worker::Worker;
use crate::Result;
use crate::device::{Buffer, Device, DeviceEdges, EdgeView, Reduction, View, ViewMut};
use crate::model::starts;
use crate::progress::{Amount, Progress};

/// So few bytes cross the ranks' sockets in less time than NCCL takes to launch and to be waited for.
const SMALL_BYTES: usize = 32 << 10;

/// Every worker calls the same collectives in the same order. In each, the `device` is a GPU for all
/// workers or for none, and the buffers are that device's.
pub struct Member<'a> {
    worker: &'a Worker,
    pub(super) control: Control<'a>,
    nccl: Option<&'a Nccl>,
    progress: Reporter<'a>,
}

/// A worker's progress. It counts as cancelled once any worker has failed.
struct Reporter<'a> {
    alarm: &'a Alarm,
    events: Option<&'a Sender<Event>>,
}

impl Progress for Reporter<'_> {
    /// Workers that share a coordinator would end each other's steps.
    fn begin(&self, step: &str, total: Amount) {
        if self.events.is_none() {
            self.alarm.progress().begin(step, total);
        }
    }

    fn advance(&self, done: u64) {
        match self.events {
            Some(events) => _ = events.send(Event::Advanced(done)),
            None => self.alarm.progress().advance(done),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.alarm.check().is_err()
    }
}

impl<'a> Member<'a> {
    pub(super) fn new(
        worker: &'a Worker,
        peers: Peers<'a>,
        nccl: Option<&'a Nccl>,
        alarm: &'a Alarm,
        turns: Option<&'a Turns>,
    ) -> Self {
        let events =
            if let Peers::Threads(channels) = peers { Some(&channels.events) } else { None };
        let control =
            Control { peers, alarm, clock: Clock::start(&worker.busy_nanoseconds, turns) };
        Self { worker, control, nccl, progress: Reporter { alarm, events } }
    }

    pub fn rank(&self) -> usize {
        self.worker.rank
    }

    /// The workers that run the function.
    pub fn size(&self) -> usize {
        self.control.rank_and_size().1
    }

    pub fn device(&self) -> &'a Device {
        &self.worker.device
    }

    pub fn progress(&self) -> &dyn Progress {
        &self.progress
    }

    /// Every worker's small value, by rank. No worker returns before all have called.
    pub fn share<T: Serialize + DeserializeOwned>(&self, own: T) -> Result<Vec<T>> {
        self.control.share(own)
    }

    /// Counts what `work` sends as the dealing out of the input.
    pub fn while_dealing<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let Worker { bytes_sent, bytes_dealt, .. } = self.worker;
        let before = bytes_sent.load(Relaxed);
        work().inspect(|_| _ = bytes_dealt.fetch_add(bytes_sent.load(Relaxed) - before, Relaxed))
    }

    /// The transport for buffers of `device`, over which this worker is about to offer `bytes`.
    fn communicator(&self, device: &Device, bytes: usize) -> Box<dyn Communicator + '_> {
        let control = &self.control;
        if self.size() > 1 {
            self.worker.bytes_sent.fetch_add(bytes as u64, Relaxed);
        }
        match (control.peers, self.nccl) {
            (Peers::None, _) => Box::new(Alone),
            (Peers::Ranks(_), Some(nccl)) => Box::new(nccl.communicator(control)),
            (Peers::Ranks(link), None) => Box::new(Sockets { link, clock: &control.clock }),
            (Peers::Threads(_), Some(nccl)) if device.is_gpu() => {
                Box::new(nccl.communicator(control))
            }
            (Peers::Threads(channels), _) => Box::new(Threads { channels, clock: &control.clock }),
        }
    }

    /// Every worker's values, one after another, and every worker's `note`.
    pub fn all_gather<T: Pod, Note: Serialize + DeserializeOwned>(
        &self,
        device: &Device,
        own: View<T>,
        note: Note,
    ) -> Result<(Buffer<T>, Vec<Note>)> {
        let (counts, notes): (Vec<usize>, _) = self.share((own.len(), note))?.into_iter().unzip();
        let mut all = device.allocate(counts.iter().sum())?;
        if all.len() > 0 {
            let mut communicator = self.communicator(device, own.bytes().len());
            if let Peers::Ranks(link) = self.control.peers
                && all.view().bytes().len() <= SMALL_BYTES
            {
                communicator = Box::new(Sockets { link, clock: &self.control.clock });
            }
            communicator.all_gather(device, own.bytes(), &parts(all.view_mut(), &counts))?;
        }
        Ok((all, notes))
    }

    /// Deals out `values`: the first `counts[0]` to worker 0, the next `counts[1]` to worker 1, and
    /// so on. Returns what the workers have dealt to this one, in their order, and how many each has.
    pub fn all_to_all<T: Pod>(
        &self,
        device: &Device,
        values: View<T>,
        counts: &[usize],
    ) -> Result<(Buffer<T>, Vec<usize>)> {
        let ((rank, size), starts) = (self.control.rank_and_size(), starts(counts.to_vec()));
        assert!(counts.len() == size && starts[size] == values.len());
        let sent = Vec::from_iter(starts.windows(2).map(|it| values.slice(it[0]..it[1]).bytes()));
        let received = Vec::from_iter(self.share(counts.to_vec())?.iter().map(|it| it[rank]));
        let mut all = device.allocate(received.iter().sum())?;
        let communicator = self.communicator(device, values.bytes().len() - sent[rank].len());
        communicator.all_to_all(device, &sent, &parts(all.view_mut(), &received))?;
        Ok((all, received))
    }

    /// Combines each word with those at its place on all other workers.
    pub fn all_reduce(&self, device: &Device, words: ViewMut<u64>, by: Reduction) -> Result<()> {
        if self.size() == 1 || words.len() == 0 {
            return Ok(());
        }
        self.communicator(device, words.bytes().len()).all_reduce(device, words, by)
    }

    /// Brings all workers' edges to each of the first `receivers`, in the order of the workers. All have
    /// one shape.
    pub fn gather(
        &self,
        device: &Device,
        own: EdgeView,
        receivers: usize,
    ) -> Result<Option<DeviceEdges>> {
        let ((rank, size), starts) = (self.control.rank_and_size(), starts(self.share(own.len())?));
        let is_sent = |it: &View<u8>| it.len() > 0 && (rank > 0 || receivers > 1);
        let columns = own.column_bytes().into_iter().filter(is_sent);
        let sends = Vec::from_iter(columns.map(|bytes| Outgoing { to: 0..receivers, bytes }));
        let communicator = self.communicator(device, sends.iter().map(|it| it.bytes.len()).sum());
        if rank >= receivers {
            return communicator.exchange(device, &sends, &[]).map(|()| None);
        }
        let mut all = DeviceEdges::new(device, own.vertices, own.shape, starts[size])?;
        all.set_len(starts[size]);
        let columns = all.column_bytes_mut(0..starts[size]);
        let rooms_of = |from: usize| {
            let columns = columns.into_iter().zip(own.shape.widths());
            let range = starts[from]..starts[from + 1];
            columns.map(move |(it, width)| (from, it.slice(range.start * width..range.end * width)))
        };
        let rooms = (0..size).filter(|&from| from != rank).flat_map(rooms_of);
        communicator.exchange(
            device,
            &sends,
            &Vec::from_iter(rooms.filter(|it| it.1.len() > 0)),
        )?;
        for ((_, room), column) in rooms_of(rank).zip(own.column_bytes()) {
            device.copy(room, column)?;
        }
        Ok(Some(all))
    }

    /// Brings all workers' edges to worker 0 in several steps. The workers pair off, and each
    /// that has received calls `reduce` on what it then has.
    pub fn reduce(
        &self,
        own: DeviceEdges,
        reduce: impl Fn(DeviceEdges) -> Result<DeviceEdges>,
    ) -> Result<Option<DeviceEdges>> {
        let ((rank, size), device, mut own) =
            (self.control.rank_and_size(), own.device().clone(), Some(own));
        for step in (0..size.next_power_of_two().ilog2()).map(|level| 1 << level) {
            let lens = self.share(own.as_ref().map_or(0, DeviceEdges::len))?;
            own = match own {
                Some(edges) if rank % (2 * step) == step => {
                    let columns = edges.view().column_bytes().into_iter().filter(|it| it.len() > 0);
                    let to = rank - step..rank - step + 1;
                    let sends =
                        Vec::from_iter(columns.map(|bytes| Outgoing { to: to.clone(), bytes }));
                    let bytes = sends.iter().map(|send| send.bytes.len()).sum();
                    self.communicator(&device, bytes).exchange(&device, &sends, &[])?;
                    None
                }
                Some(mut edges) if rank + step < size => {
                    let (from, first) = (rank + step, edges.len());
                    edges.reserve(lens[from])?;
                    edges.set_len(first + lens[from]);
                    let columns = edges.column_bytes_mut(first..first + lens[from]);
                    let rooms = columns.into_iter().filter(|it| it.len() > 0).map(|it| (from, it));
                    self.communicator(&device, 0).exchange(&device, &[], &Vec::from_iter(rooms))?;
                    Some(reduce(edges)?)
                }
                idle => self.communicator(&device, 0).exchange(&device, &[], &[]).map(|()| idle)?,
            };
        }
        Ok(own)
    }
}

/// The bytes of consecutive stretches of `all`.
fn parts<'a, T: Pod>(all: ViewMut<'a, T>, counts: &[usize]) -> Vec<ViewMut<'a, u8>> {
    starts(counts.to_vec()).windows(2).map(|part| all.slice(part[0]..part[1]).bytes()).collect()
}
