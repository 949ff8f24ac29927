//! The sockets between the processes of a job, one for each pair. They carry small facts, failures
//! and whatever NCCL does not, and notice a dead rank, which NCCL would wait for without end.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use bytemuck::Pod;
use crossbeam_channel::{Receiver, Sender};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Alarm, Board, Rank, rendezvous};
use crate::{Error, Result, memory};

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A rank that says nothing for this long is taken for dead.
const SILENCE: Duration = Duration::from_secs(20);

const BEAT: u8 = 0;
const DATA: u8 = 1;
const FAILED: u8 = 2;
const DONE: u8 = 3;

#[derive(Clone)]
pub struct Link {
    rank: Rank,
    is_on_one_machine: bool,
    /// The other ranks, in order.
    peers: Arc<Vec<Peer>>,
    alarm: Alarm,
}

struct Peer {
    rank: usize,
    outgoing: Arc<Outgoing>,
    /// Data, and then `None` when the peer has finished.
    incoming: Receiver<Option<Vec<u8>>>,
}

struct Outgoing(Mutex<TcpStream>);

impl Outgoing {
    fn send(&self, kind: u8, bytes: &[u8]) -> io::Result<()> {
        let mut stream = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        stream.write_all(&[&[kind][..], &(bytes.len() as u64).to_le_bytes()].concat())?;
        stream.write_all(bytes)
    }
}

impl Drop for Outgoing {
    /// Ends the listening thread too.
    fn drop(&mut self) {
        let _ = self.0.get_mut().map(|stream| stream.shutdown(Shutdown::Both));
    }
}

impl Link {
    pub fn open(rank: Rank, board: &dyn Board, patience: Duration, alarm: Alarm) -> Result<Self> {
        let meeting = rendezvous::meet(rank, board, patience)?;
        memory::share_among(rank.local_size.unwrap_or(meeting.ranks_on_this_host));
        let is_on_one_machine = rank.is_on_loopback || meeting.ranks_on_this_host == rank.size;
        let mut listeners = Vec::new();
        let connect = |(peer, stream): (usize, TcpStream)| -> io::Result<Peer> {
            stream.set_write_timeout(Some(SILENCE))?;
            let (deliver, incoming) = crossbeam_channel::unbounded();
            listeners.push((stream.try_clone()?, deliver));
            Ok(Peer { rank: peer, outgoing: Arc::new(Outgoing(stream.into())), incoming })
        };
        let peers = ((0..).filter(|&peer| peer != rank.index))
            .zip(meeting.streams)
            .map(connect)
            .collect::<io::Result<Vec<_>>>();
        let peers = peers.map_err(Error::io("connect through", board.name()))?;

        let outgoing: Vec<_> = peers.iter().map(|peer| Arc::downgrade(&peer.outgoing)).collect();
        alarm.set_relay(Box::new(move |cause| {
            outgoing
                .iter()
                .filter_map(Weak::upgrade)
                .for_each(|peer| _ = peer.send(FAILED, cause.as_bytes()));
        }));
        for (peer, (stream, deliver)) in peers.iter().zip(listeners) {
            let (alarm, from, outgoing) =
                (alarm.clone(), peer.rank, Arc::downgrade(&peer.outgoing));
            let beating = outgoing.clone();
            thread::spawn(move || {
                while beating.upgrade().is_some_and(|peer| peer.send(BEAT, &[]).is_ok()) {
                    thread::sleep(HEARTBEAT);
                }
            });
            thread::spawn(move || {
                // A rank is silent until it has met all the others.
                let cause = listen(&stream, &deliver, patience + SILENCE)
                    .unwrap_or_else(|_| Some(lost(from)));
                if let Some(cause) = cause.filter(|_| outgoing.strong_count() > 0) {
                    let _ = stream.shutdown(Shutdown::Both);
                    alarm.raise(cause);
                }
            });
        }
        Ok(Self { rank, is_on_one_machine, peers: peers.into(), alarm })
    }

    pub fn rank(&self) -> usize {
        self.rank.index
    }

    pub fn size(&self) -> usize {
        self.rank.size
    }

    pub fn is_on_one_machine(&self) -> bool {
        self.is_on_one_machine
    }

    pub fn local_rank(&self) -> usize {
        self.rank.local_index
    }

    pub(super) fn alarm(&self) -> Alarm {
        self.alarm.clone()
    }

    /// Every rank's bytes, by rank.
    pub fn all_gather(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        self.peers.iter().for_each(|peer| self.send(peer, DATA, &own));
        let others = self.peers.iter().map(|peer| self.receive_from(peer.rank));
        let mut all = others.collect::<Result<Vec<_>>>()?;
        all.insert(self.rank.index, own);
        Ok(all)
    }

    /// Every rank's values, one after another.
    pub fn all_gather_rows<T: Pod>(&self, own: &[T]) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for bytes in self.all_gather(bytemuck::cast_slice(own).into())? {
            all.append(&mut bytemuck::pod_collect_to_vec(&bytes));
        }
        Ok(all)
    }

    /// Every rank's bytes on rank 0, and none on the others.
    pub fn gather(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        if self.rank() > 0 {
            self.send_to(0, &own);
            return Ok(Vec::new());
        }
        [Ok(own)].into_iter().chain((1..self.size()).map(|rank| self.receive_from(rank))).collect()
    }

    /// This rank's range of rank 0's values. The ranges have these `starts`, which end with their end.
    pub fn scatter<T: Pod>(&self, values: &[T], starts: &[usize]) -> Result<Vec<T>> {
        if self.rank() > 0 {
            return Ok(bytemuck::pod_collect_to_vec(&self.receive_from(0)?));
        }
        let part = |rank: usize| &values[starts[rank]..starts[rank + 1]];
        (1..self.size()).for_each(|rank| self.send_to(rank, bytemuck::cast_slice(part(rank))));
        Ok(part(0).into())
    }

    /// Rank 0's small value.
    pub fn broadcast_value<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<T> {
        Ok(self.all_gather_values(own)?.swap_remove(0))
    }

    fn peer(&self, rank: usize) -> &Peer {
        &self.peers[rank - usize::from(rank > self.rank.index)]
    }

    /// Does not wait for that rank to ask for them.
    pub(super) fn send_to(&self, rank: usize, bytes: &[u8]) {
        self.send(self.peer(rank), DATA, bytes);
    }

    pub(super) fn receive_from(&self, rank: usize) -> Result<Vec<u8>> {
        self.peer(rank).incoming.recv().ok().flatten().ok_or_else(|| self.alarm.raise(lost(rank)))
    }

    /// A failure to send is left to the listener, which may know the cause.
    fn send(&self, peer: &Peer, kind: u8, bytes: &[u8]) {
        if peer.outgoing.send(kind, bytes).is_err() {
            let _ = peer.outgoing.0.lock().map(|stream| stream.shutdown(Shutdown::Read));
        }
    }

    pub fn all_gather_values<T: Serialize + DeserializeOwned>(&self, own: &T) -> Result<Vec<T>> {
        let unreadable = |_| Error::refused("the ranks do not run the same mst-cluster");
        let all = self.all_gather(serde_json::to_vec(own).map_err(unreadable)?)?;
        all.iter().map(|bytes| serde_json::from_slice(bytes).map_err(unreadable)).collect()
    }

    /// Fails unless every rank gives the same value.
    pub fn agree(&self, what: &str, own: Value) -> Result<()> {
        let all = self.all_gather_values(&own)?;
        let Some(rank) = all.iter().position(|value| *value != all[0]) else { return Ok(()) };
        let (name, first, other) = difference(String::new(), &all[0], &all[rank]);
        Err(Error::refused(format!(
            "the ranks have different {what}: {name} is {first} on rank 0 and {other} on rank {rank}"
        )))
    }

    /// Tells the others why this rank stops, before their leaving can pass for the cause.
    pub fn report(&self, error: &Error) {
        self.alarm.record(Error::Device(
            error.message().after(format_args!("rank {}: ", self.rank.index)),
        ));
    }

    /// Returns when the result is written, so that every rank's exit status is the job's.
    pub fn finish(&self) -> Result<()> {
        self.peers.iter().for_each(|peer| self.send(peer, DONE, &[]));
        self.peers.iter().try_for_each(|peer| match peer.incoming.recv() {
            Ok(None) => Ok(()),
            _ => Err(self.alarm.raise(lost(peer.rank))),
        })
    }
}

fn lost(rank: usize) -> Error {
    Error::device(format!(
        "rank {rank} has ended or stopped answering; see its own output for the cause"
    ))
}

/// Delivers a peer's data until it finishes, or returns the cause that it gives for failing.
fn listen(
    mut stream: &TcpStream,
    deliver: &Sender<Option<Vec<u8>>>,
    first_wait: Duration,
) -> io::Result<Option<Error>> {
    stream.set_read_timeout(Some(first_wait))?;
    loop {
        let (mut kind, mut length, mut bytes) = ([0], [0; 8], Vec::new());
        stream.read_exact(&mut kind)?;
        stream.set_read_timeout(Some(SILENCE))?;
        stream.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        bytes.reserve_exact(length.min(1 << 30) as usize);
        if stream.take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        match kind[0] {
            BEAT => {}
            DATA => _ = deliver.send(Some(bytes)),
            DONE => return Ok(deliver.send(None).ok().and(None)),
            _ => return Ok(Some(Error::device(&*String::from_utf8_lossy(&bytes)))),
        }
    }
}

/// The path to the first entry in which two unequal values differ, and its two values.
fn difference<'a>(path: String, a: &'a Value, b: &'a Value) -> (String, &'a Value, &'a Value) {
    let mut keys =
        [a, b].into_iter().filter_map(Value::as_object).flat_map(|entries| entries.keys());
    match keys.find(|&key| a[key] != b[key]) {
        Some(key) if path.is_empty() => difference(key.clone(), &a[key], &b[key]),
        Some(key) => difference(format!("{path}.{key}"), &a[key], &b[key]),
        None => (path, a, b),
    }
}
