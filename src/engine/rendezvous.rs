//! How the processes of one job find each other. Rank 0 listens, and names its address on a board.
//! It tells those who arrive where the others listen, and then each pair of ranks connects.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, TcpListener, TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Board, Rank};
use crate::message::Advise;
use crate::{Error, Result};

/// Between two looks at the board, which a server may have to answer for every rank.
const RETRY: Duration = Duration::from_millis(10);
/// The looks at a rank's own port in that time.
const POLLS: u32 = 10;
/// How long one greeting may take.
const GREETING: Duration = Duration::from_secs(2);

/// Known only to those who can read the board.
type Token = [u8; 16];

#[derive(Serialize, Deserialize)]
struct Invitation {
    host: String,
    port: u16,
    token: Token,
}

/// What a rank says of itself when it connects.
#[derive(Clone, Serialize, Deserialize)]
struct Greeting {
    index: usize,
    size: usize,
    host: String,
    /// Where it listens for the ranks above it.
    port: u16,
}

/// Each rank's greeting and, unless it is on rank 0's machine, the address that it came from.
type Roster = Vec<(Greeting, Option<IpAddr>)>;

/// The ranks that have connected to this one, or the first that did not.
type Guests = Result<Vec<(Greeting, TcpStream)>, usize>;

pub struct Meeting {
    /// A connection to each other rank, in order.
    pub streams: Vec<TcpStream>,
    /// The ranks whose machine has the name of ours.
    pub ranks_on_this_host: usize,
}

pub fn host_name() -> String {
    fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned()
}

pub fn meet(rank: Rank, board: &dyn Board, patience: Duration) -> Result<Meeting> {
    if rank.index >= rank.size {
        return Err(Error::usage(format!(
            "the launcher calls this rank {} of {}",
            rank.index, rank.size
        )));
    }
    let attendee =
        Attendee::new(rank, board, patience).map_err(Error::io("open a port for", board.name()))?;
    if rank.index == 0 { attendee.host() } else { attendee.join() }
}

struct Attendee<'a> {
    own: Greeting,
    /// The last rank needs none.
    listener: Option<TcpListener>,
    is_on_loopback: bool,
    board: &'a dyn Board,
    patience: Duration,
}

impl<'a> Attendee<'a> {
    fn new(rank: Rank, board: &'a dyn Board, patience: Duration) -> io::Result<Self> {
        let Rank { index, size, is_on_loopback, .. } = rank;
        let interface = if is_on_loopback { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let listener = (index + 1 < size).then(|| TcpListener::bind((interface, 0))).transpose()?;
        let mut own = Greeting { index, size, host: host_name(), port: 0 };
        if let Some(listener) = &listener {
            listener.set_nonblocking(true)?;
            own.port = listener.local_addr()?.port();
        }
        Ok(Self { own, listener, is_on_loopback, board, patience })
    }

    fn host(self) -> Result<Meeting> {
        let (board, file) = (self.board, self.board.name());
        if board.read().is_some_and(|it| invitation_in(&it).is_none()) {
            return Err(Error::input(
                file,
                "this file has other content".give("rendezvous", ()).when("a new name"),
            ));
        }
        let mut invitation = Invitation {
            host: board.host().unwrap_or_else(host_name),
            port: self.own.port,
            token: [0; _],
        };
        fs::File::open("/dev/urandom")
            .and_then(|mut random| random.read_exact(&mut invitation.token))
            .and_then(|()| board.post(&serde_json::to_string(&invitation)?))
            .map_err(Error::io("write", file))?;
        let guests = self.welcome_those_above(invitation.token);
        board.clear();
        let guests = guests?.map_err(|absent| self.absent(absent))?;

        let mut roster = vec![(self.own.clone(), None)];
        for (greeting, stream) in &guests {
            let address = stream.peer_addr().ok().map(|address| address.ip());
            roster.push((greeting.clone(), address.filter(|address| !address.is_loopback())));
        }
        // The link notices a rank that has left.
        guests.iter().for_each(|(_, stream)| _ = write_value(stream, &roster));
        Ok(self.meeting(guests.into_iter().map(|(_, stream)| stream).collect(), &roster))
    }

    fn join(self) -> Result<Meeting> {
        let deadline = Instant::now() + self.patience;
        // The file may still be an earlier job's, so every failure means reading it again.
        let (invitation, first) = loop {
            if Instant::now() >= deadline {
                return Err(self.absent(0));
            }
            self.board.check()?;
            if let Some(it) = self.board.read().and_then(|it| invitation_in(&it))
                && let Ok(stream) = self.knock(&it.host, None, it.port, it.token)
            {
                break (it, stream);
            }
            thread::sleep(RETRY);
        };
        let roster: Roster = (first.set_read_timeout(Some(self.patience + 4 * GREETING)))
            .and_then(|()| read_value(&first))
            .map_err(|_| {
                Error::device(
                    "rank 0 has ended before all ranks met; see its own output for the cause",
                )
            })?;

        let mut streams = vec![first];
        for (Greeting { index, host, port, .. }, address) in &roster[1..self.own.index] {
            let host = if address.is_some() { host } else { &invitation.host };
            streams.push(self.knock(host, *address, *port, invitation.token).map_err(|error| {
                Error::device(format!(
                    "cannot reach rank {index} at port {port} of {host}: {error}"
                ))
            })?);
        }
        let guests = self.welcome_those_above(invitation.token)?.map_err(|absent| {
            Error::device(format!(
                "rank {absent} has ended, or cannot reach port {} of {}",
                self.own.port, self.own.host
            ))
        })?;
        streams.extend(guests.into_iter().map(|(_, stream)| stream));
        Ok(self.meeting(streams, &roster))
    }

    fn meeting(&self, streams: Vec<TcpStream>, roster: &Roster) -> Meeting {
        let here = roster.iter().filter(|(greeting, _)| greeting.host == self.own.host);
        Meeting { streams, ranks_on_this_host: here.count() }
    }

    fn absent(&self, rank: usize) -> Error {
        let cause = format!(
            "rank {rank} did not arrive within {} s; every rank needs the same rendezvous file \
             ({}) on a shared file system",
            self.patience.as_secs(),
            self.board.name().display()
        );
        Error::refused(
            cause.advise("raise", "rendezvous_seconds").when("if ranks are slow to start"),
        )
    }

    fn welcome_those_above(&self, token: Token) -> Result<Guests> {
        let (expected, deadline) =
            (self.own.index + 1..self.own.size, Instant::now() + self.patience);
        let mut guests = BTreeMap::new();
        while let Some(listener) = &self.listener
            && let Some(absent) = expected.clone().find(|index| !guests.contains_key(index))
        {
            if Instant::now() >= deadline {
                return Ok(Err(absent));
            }
            let poll = |_| listener.accept().inspect_err(|_| thread::sleep(RETRY / POLLS)).ok();
            let Some(Ok(guest)) = (0..POLLS).find_map(poll).map(|it| welcome(it.0, token)) else {
                self.board.check()?;
                continue;
            };
            let Greeting { index, size, .. } = guest.0;
            if size != self.own.size
                || !expected.contains(&index)
                || guests.insert(index, guest).is_some()
            {
                let cause = format!(
                    "rank {index} of {size} is not of this job; give each job its own file"
                );
                return Err(Error::input(self.board.name(), cause));
            }
        }
        Ok(Ok(guests.into_values().collect()))
    }

    /// Connects to a rank on `host`, by its `address` if that is known.
    fn knock(
        &self,
        host: &str,
        address: Option<IpAddr>,
        port: u16,
        token: Token,
    ) -> io::Result<TcpStream> {
        let is_here = self.is_on_loopback || host == self.own.host;
        let addresses = match if is_here { Some(Ipv4Addr::LOCALHOST.into()) } else { address } {
            Some(address) => vec![(address, port).into()],
            None => (host, port).to_socket_addrs()?.collect(),
        };
        let mut stream = (addresses.iter())
            .find_map(|address| TcpStream::connect_timeout(address, GREETING).ok())
            .ok_or(ErrorKind::NotConnected)?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(4 * GREETING))?;
        stream.write_all(&token)?;
        write_value(&stream, &self.own)?;
        expect_token(&stream, token).map(|()| stream)
    }
}

fn welcome(mut stream: TcpStream, token: Token) -> io::Result<(Greeting, TcpStream)> {
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(GREETING))?;
    expect_token(&stream, token)?;
    let greeting = read_value(&stream)?;
    stream.write_all(&token).map(|()| (greeting, stream))
}

fn expect_token(mut stream: &TcpStream, token: Token) -> io::Result<()> {
    let mut given = [0; _];
    stream.read_exact(&mut given)?;
    if given == token { Ok(()) } else { Err(ErrorKind::PermissionDenied.into()) }
}

fn write_value(mut stream: &TcpStream, value: &impl Serialize) -> io::Result<()> {
    let text = serde_json::to_vec(value)?;
    stream.write_all(&[&(text.len() as u64).to_le_bytes()[..], &text].concat())
}

fn read_value<T: DeserializeOwned>(mut stream: &TcpStream) -> io::Result<T> {
    let mut length = [0; _];
    stream.read_exact(&mut length)?;
    Ok(serde_json::from_reader(io::BufReader::new(stream.take(u64::from_le_bytes(length))))?)
}

fn invitation_in(text: &str) -> Option<Invitation> {
    serde_json::from_str(text).ok()
}
