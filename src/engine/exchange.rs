//! Moving device buffers between workers: over NCCL, or else over channels.

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Member;
use super::member::Control;
use super::nccl::{Communicator, Operation};
use crate::device::{Buffer, Device, DeviceEdges, View, hold_off_others};
use crate::message::Advise;
use crate::model::starts;
use crate::{Error, Result};

const EDGE_COLUMNS: usize = 5;

/// A worker's part in one step of a reduction, in which those `step` apart pair off.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Send { to: usize },
    Receive { from: usize },
    Idle,
}

/// Where a worker's columns lie.
#[derive(Serialize, serde::Deserialize)]
struct Offer {
    gpu: Option<usize>,
    columns: Vec<(u64, usize)>,
}

impl Offer {
    fn of(device: &Device, columns: &[View<u8>]) -> Self {
        let gpu = if let Device::Gpu(gpu) = device { Some(gpu.info().ordinal) } else { None };
        Self { gpu, columns: columns.iter().map(|it| (it.address(), it.len())).collect() }
    }
}

impl Member<'_> {
    /// Each step of a reduction to worker 0, with this worker's role.
    fn steps(&self) -> impl Iterator<Item = (usize, Role)> + use<> {
        let (rank, size) = (self.rank(), self.size);
        let role = move |step: usize| match rank % (2 * step) {
            0 if rank + step < size => Role::Receive { from: rank + step },
            place if place == step => Role::Send { to: rank - step },
            _ => Role::Idle,
        };
        (0..size.next_power_of_two().ilog2()).map(move |level| (1 << level, role(1 << level)))
    }

    /// Brings all workers' edges to worker 0, in the order of the workers. They pair off, and each
    /// that has received calls `reduce` on what it then has. All edges are on one kind of device.
    pub fn reduce(
        &self,
        own: DeviceEdges,
        reduce: impl Fn(DeviceEdges) -> Result<DeviceEdges>,
    ) -> Result<Option<DeviceEdges>> {
        let (device, mut own) = (own.device().clone(), Some(own));
        for (step, role) in self.steps() {
            let lens = self.share(own.as_ref().map_or(0, DeviceEdges::len))?;
            let mut first = 0;
            if let (Role::Receive { from }, Some(edges)) = (role, &mut own) {
                edges.reserve(lens[from])?;
                first = edges.len();
                edges.set_len(first + lens[from]);
            }
            let columns = own.as_ref().map(|it| it.view().slice(first..it.len()).column_bytes());
            // SAFETY: the columns are of the buffers of `own`.
            unsafe {
                self.exchange(&device, step, role, columns.as_ref().map_or(&[], |it| &it[..]))
            }?;
            own = match role {
                Role::Send { .. } => None,
                Role::Receive { .. } => own.map(&reduce).transpose()?,
                Role::Idle => own,
            };
        }
        Ok(own)
    }

    /// # Safety
    /// The columns of a worker that receives are of buffers of `device` that nothing else uses.
    unsafe fn exchange(
        &self,
        device: &Device,
        step: usize,
        role: Role,
        columns: &[View<u8>],
    ) -> Result<()> {
        let sent = if matches!(role, Role::Send { .. }) { columns } else { &[] };
        self.note_sent(sent.iter().map(View::len).sum());
        match (self.worker.nccl.as_ref().filter(|_| device.is_gpu()), &self.control) {
            (Some(nccl), _) => unsafe { self.collective(nccl, role.operation(columns)) }?
                .map_err(|error| self.failed(error)),
            (None, Control::Ranks(link)) => {
                for column in 0..EDGE_COLUMNS {
                    let bytes = sent.get(column).map(|&bytes| device.read(bytes)).transpose()?;
                    if let Some((bytes, &to)) =
                        link.pass_down(step, bytes)?.zip(columns.get(column))
                    {
                        unsafe { device.copy(to.assume_mut(), View::of(&bytes)) }?;
                    }
                }
                Ok(())
            }
            (None, _) => unsafe { self.exchange_among_threads(device, role, columns) },
        }
    }

    /// The receiver copies from the sender's memory.
    unsafe fn exchange_among_threads(
        &self,
        device: &Device,
        role: Role,
        columns: &[View<u8>],
    ) -> Result<()> {
        let sent = if matches!(role, Role::Send { .. }) { columns } else { &[] };
        device.synchronize()?;
        let offers = self.share(Offer::of(device, sent))?;
        self.borrow(device, sent, offers, |offers| match role {
            // SAFETY: the caller vouches for the columns.
            Role::Receive { from } => columns
                .iter()
                .zip(&offers[from])
                .try_for_each(|(&to, &from)| unsafe { device.copy(to.assume_mut(), from) }),
            _ => Ok(()),
        })
    }

    /// Lets `copy` read every thread's columns: where they lie, or from copies on the host if the threads
    /// have different GPUs.
    fn borrow(
        &self,
        device: &Device,
        own: &[View<u8>],
        mut offers: Vec<Offer>,
        copy: impl FnOnce(&[Vec<View<u8>>]) -> Result<()>,
    ) -> Result<()> {
        let mut copies = Vec::new();
        if offers.iter().any(|offer| offer.gpu != offers[0].gpu) {
            copies = own.iter().map(|&it| device.read(it)).collect::<Result<_>>()?;
            offers = self.share(Offer::of(
                Device::host(),
                &Vec::from_iter(copies.iter().map(|it| View::of(it))),
            ))?;
        }
        // SAFETY: each keeps its columns until every worker has shared again.
        let views = |offer: &Offer| {
            offer
                .columns
                .iter()
                .map(|&(address, len)| unsafe { View::at(address, len, offer.gpu.is_some()) })
                .collect()
        };
        let copied = copy(&Vec::from_iter(offers.iter().map(views))).and(device.synchronize());
        self.share(()).inspect(|_| drop(copies)).and(copied)
    }

    /// Every worker's values, one after another, and every worker's `note`. All are on one kind of device.
    pub fn all_gather<T: Pod, Note: Serialize + DeserializeOwned>(
        &self,
        device: &Device,
        own: View<T>,
        note: Note,
    ) -> Result<(Buffer<T>, Vec<Note>)> {
        let own = [own.bytes()];
        self.note_sent(own[0].len());
        device.synchronize()?;
        let (offers, notes): (Vec<_>, _) =
            self.share((Offer::of(device, &own), note))?.into_iter().unzip();
        let starts = starts(offers.iter().map(|offer| offer.columns[0].1).collect());
        let all = device.allocate(starts[self.size] / size_of::<T>())?;
        let parts = Vec::from_iter(
            starts.windows(2).map(|part| all.view().bytes().slice(part[0]..part[1])),
        );
        // SAFETY (all): the parts are of our new buffer.
        match (self.worker.nccl.as_ref().filter(|_| device.is_gpu()), &self.control) {
            _ if all.len() == 0 => {}
            (Some(nccl), _) => unsafe {
                device.copy(parts[self.rank()].assume_mut(), own[0])?;
                self.collective(nccl, Some(Operation::Broadcast { parts: &parts }))?
                    .map_err(|error| self.failed(error))?
            },
            (None, Control::Ranks(link)) => {
                for (&to, bytes) in parts.iter().zip(link.all_gather(device.read(own[0])?)?) {
                    unsafe { device.copy(to.assume_mut(), View::of(&bytes)) }?;
                }
            }
            (None, _) => self.borrow(device, &own, offers, |offers| {
                parts
                    .iter()
                    .zip(offers)
                    .try_for_each(|(&to, from)| unsafe { device.copy(to.assume_mut(), from[0]) })
            })?,
        }
        Ok((all, notes))
    }

    /// Every rank's bytes, or in a job of one process only these. Over NCCL they pass through the device in pieces.
    pub fn all_gather_among_ranks(&self, own: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        /// A piece is this share of the free memory, up to this size.
        const SHARE: u64 = 16;
        const LARGEST_PIECE: u64 = 16 << 20;
        let Control::Ranks(link) = &self.control else { return Ok(vec![own]) };
        self.note_sent(own.len());
        let Some(nccl) = &self.worker.nccl else { return link.all_gather(own) };
        let device = self.device();
        let sizes = self.share((
            own.len(),
            (device.budget().available() / SHARE).clamp(8, LARGEST_PIECE) as usize,
        ))?;
        let piece = device.allocate::<u8>(sizes.iter().map(|size| size.1).min().unwrap_or(1))?;
        let mut all = Vec::from_iter(sizes.iter().map(|size| vec![0; size.0]));
        all[self.rank()] = own;
        for (root, bytes) in all.iter_mut().enumerate() {
            for part in bytes.chunks_mut(piece.len()) {
                let bytes = piece.view().slice(0..part.len());
                // SAFETY: the piece is our own buffer, and the part a mutable slice.
                unsafe {
                    if root == self.rank() {
                        device.copy(bytes.assume_mut(), View::of(part))?;
                    }
                    self.collective(
                        nccl,
                        Some(Operation::Broadcast { parts: &from_one(root, bytes) }),
                    )?
                    .map_err(|error| self.failed(error))?;
                    device.copy(crate::device::ViewMut::of_mut(part), bytes)?;
                }
            }
        }
        Ok(all)
    }

    fn note_sent(&self, bytes: usize) {
        self.worker.bytes_sent.fetch_add(bytes as u64, Relaxed);
    }

    fn failed(&self, error: Error) -> Error {
        let Error::Device(cause) = error else { return error };
        self.alarm
            .check()
            .err()
            .unwrap_or(Error::Device(cause.give("transport", "channel").when("to do without it")))
    }

    /// No worker starts its operation before all have allocated and are idle, and no thread of the
    /// process allocates until all have ended theirs. The inner result is the operation's own.
    ///
    /// # Safety
    /// As for [`Communicator::run`].
    unsafe fn collective(
        &self,
        nccl: &Communicator,
        operation: Option<Operation>,
    ) -> Result<Result<()>> {
        let is_among_threads = matches!(self.control, Control::Threads { .. });
        self.device().synchronize()?;
        self.share(())?;
        let _quiet = (is_among_threads && self.rank() == 0).then(hold_off_others);
        if is_among_threads {
            self.share(())?;
        }
        let outcome = operation.map_or(Ok(()), |it| self.out_of_turn(|| unsafe { nccl.run(it) }));
        // Past the start, a worker that fails must not wait for one that is waiting for it.
        if is_among_threads && (outcome.is_ok() || nccl.deadline.is_some()) {
            self.share(())?;
        }
        Ok(outcome)
    }

    /// Starts NCCL, and proves it by the exchanges that a job makes. The inner error is why some
    /// worker could not, and every worker gets the same.
    pub(super) fn start_nccl(&self) -> Result<Result<Communicator, String>> {
        let (device @ Device::Gpu(gpu), rank) = (self.device(), self.rank()) else {
            unreachable!("only a GPU has a place in NCCL")
        };
        let words = device.copy_of(View::of(&[rank as u64; 3]))?;
        let id = if rank == 0 { super::nccl::new_id() } else { Ok(Vec::new()) };
        let id = match self.share(id.map_err(|error| error.to_string()))?.swap_remove(0) {
            Ok(id) => id,
            Err(why) => return Ok(Err(why)),
        };
        let first_failure = |failure: Option<&Error>| {
            Ok::<_, Error>(self.share(failure.map(Error::to_string))?.into_iter().flatten().next())
        };
        let joined =
            self.out_of_turn(|| Communicator::join(gpu, &id, rank, self.size, self.alarm.clone()));
        if let Some(why) = first_failure(joined.as_ref().err())? {
            return Ok(Err(why));
        }

        let (mut nccl, [sent, received, broadcast]) =
            (joined?, [0, 1, 2].map(|word| [words.view().slice(word..word + 1).bytes()]));
        let mut expected = [rank as u64, rank as u64, 0];
        let passes = self.steps().map(|(_, role)| {
            let Role::Receive { from } = role else { return role.operation(&sent) };
            expected[1] = from as u64;
            role.operation(&received)
        });
        for operation in Vec::from_iter(passes)
            .into_iter()
            .chain([Some(Operation::Broadcast { parts: &broadcast })])
        {
            // SAFETY: the words are our own buffer.
            if let Some(why) =
                first_failure(unsafe { self.collective(&nccl, operation) }?.as_ref().err())?
            {
                return Ok(Err(why));
            }
        }
        let garbled = (device.read(words.view())? != expected)
            .then(|| Error::device("NCCL garbled a test message"));
        nccl.deadline = None;
        Ok(first_failure(garbled.as_ref())?.map_or(Ok(nccl), Err))
    }
}

fn from_one(root: usize, bytes: View<u8>) -> Vec<View<u8>> {
    (0..=root).map(|rank| if rank == root { bytes } else { bytes.slice(0..0) }).collect()
}

impl Role {
    fn operation<'a>(self, columns: &'a [View<'a, u8>]) -> Option<Operation<'a>> {
        match self {
            Self::Send { to } => Some(Operation::Send { to, columns }),
            Self::Receive { from } => Some(Operation::Receive { from, columns }),
            Self::Idle => None,
        }
    }
}
