//! How the processes of one job find each other: rank 0 listens, and names its address in a file.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde::{Deserialize, Serialize};

use crate::message::Advise;
use crate::{Error, Result};

const RETRY: Duration = Duration::from_millis(10);
/// How long one greeting may take.
const GREETING: Duration = Duration::from_secs(2);

/// Rank, size, rank on this machine, and size on this machine: torchrun, Open MPI, MPICH, Slurm.
const LAUNCHERS: [[&str; 4]; 4] = [
    ["RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"],
    [
        "OMPI_COMM_WORLD_RANK",
        "OMPI_COMM_WORLD_SIZE",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_LOCAL_SIZE",
    ],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"],
];

/// This process's place among those that a launcher started.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    pub index: usize,
    pub size: usize,
    pub local_index: usize,
    pub on_one_machine: bool,
}

impl Rank {
    pub fn from_environment() -> Option<Self> {
        let number = |name: &str| env::var(name).ok()?.parse::<usize>().ok();
        let (names, index, size) = LAUNCHERS.iter().find_map(|names| {
            // A script started by sbatch alone has only this count.
            let size = number(names[1])
                .or_else(|| number("SLURM_NTASKS").filter(|_| names[0] == "SLURM_PROCID"));
            Some((names, number(names[0])?, size?))
        })?;
        let on_loopback =
            env::var("NCCL_SOCKET_IFNAME").is_ok_and(|name| name.trim_start_matches('=') == "lo");
        Some(Self {
            index,
            size,
            local_index: number(names[2]).or(number("SLURM_LOCALID")).unwrap_or(index),
            on_one_machine: number(names[3]) == Some(size) || on_loopback,
        })
    }
}

#[derive(Serialize, Deserialize)]
struct Invitation {
    host: String,
    port: u16,
    /// Known only to those who can read the file.
    token: [u8; 16],
}

pub fn host_name() -> String {
    fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().to_owned()
}

/// Rank 0 gets a connection to each other rank, in order; the others get one, to rank 0.
pub fn meet(rank: Rank, file: &Path, patience: Duration) -> Result<Vec<TcpStream>> {
    if rank.index >= rank.size {
        return Err(Error::usage(format!(
            "the launcher calls this rank {} of {}",
            rank.index, rank.size
        )));
    }
    let deadline = Instant::now() + patience;
    let outcome =
        if rank.index == 0 { host(rank, file, deadline)? } else { join(rank, file, deadline) };
    outcome.map_err(|absent| {
        Error::refused(format!(
            "{absent} did not arrive within {} s; every rank needs the same rendezvous file ({}) \
             on a shared file system",
            patience.as_secs(),
            file.display()
).advise("raise", "rendezvous_seconds").when("if ranks are slow to start"))
    })
}

type Meeting = Result<Vec<TcpStream>, String>;

fn host(rank: Rank, file: &Path, deadline: Instant) -> Result<Meeting> {
    if fs::metadata(file).is_ok_and(|file| !file.is_file() || file.len() > 0)
        && read_invitation(file).is_none()
    {
        return Err(Error::input(
            file,
            "this file has other content".give("rendezvous", ()).when("a new name"),
        ));
    }
    let failed = Error::io("open a port for", file);
    let interface = if rank.on_one_machine { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
    let listener = TcpListener::bind((interface, 0)).map_err(&failed)?;
    listener.set_nonblocking(true).map_err(&failed)?;
    let port = listener.local_addr().map_err(&failed)?.port();
    let mut invitation = Invitation { host: host_name(), port, token: [0; _] };
    fs::File::open("/dev/urandom")
        .and_then(|mut random| random.read_exact(&mut invitation.token))
        .map_err(&failed)?;
    publish(&invitation, file).map_err(Error::io("write", file))?;

    let mut guests = std::collections::BTreeMap::new();
    let mut confusion = None;
    while guests.len() + 1 < rank.size && confusion.is_none() && Instant::now() < deadline {
        match listener.accept().and_then(|(stream, _)| welcome(stream, &invitation)) {
            Ok((stream, [index, size])) if size == rank.size && !guests.contains_key(&index) => {
                guests.insert(index, stream);
            }
            Ok((_, [index, size])) => confusion = Some(format!("rank {index} of {size}")),
            Err(_) => thread::sleep(RETRY),
        }
    }
    let _ = fs::remove_file(file);
    if let Some(guest) = confusion {
        return Err(Error::input(
            file,
            format!("{guest} is not of this job; give each job its own file"),
        ));
    }
    Ok(match (1..rank.size).find(|index| !guests.contains_key(index)) {
        Some(absent) => Err(format!("rank {absent}")),
        None => Ok(guests.into_values().collect()),
    })
}

/// Whole, and readable by this user alone.
fn publish(invitation: &Invitation, file: &Path) -> io::Result<()> {
    let temporary = tempfile::NamedTempFile::new_in(std::path::absolute(file)?.with_file_name(""))?;
    serde_json::to_writer(&temporary, invitation)?;
    // Over NFS, others could otherwise see the name before the content.
    temporary.as_file().sync_all()?;
    Ok(temporary.persist(file).map(drop)?)
}

/// Returns the guest's rank and size.
fn welcome(mut stream: TcpStream, invitation: &Invitation) -> io::Result<(TcpStream, [usize; 2])> {
    stream.set_read_timeout(Some(GREETING))?;
    let (mut token, mut numbers) = ([0; 16], [[0; 8]; 2]);
    stream.read_exact(&mut token)?;
    if token != invitation.token {
        return Err(ErrorKind::PermissionDenied.into());
    }
    stream.read_exact(numbers.as_flattened_mut())?;
    stream.write_all(&token)?;
    Ok((stream, numbers.map(|number| u64::from_le_bytes(number) as usize)))
}

/// The file may still be an earlier job's, so every failure means reading it again.
fn join(rank: Rank, file: &Path, deadline: Instant) -> Meeting {
    while Instant::now() < deadline {
        if let Some(Ok(stream)) = read_invitation(file).map(|invitation| knock(rank, &invitation)) {
            return Ok(vec![stream]);
        }
        thread::sleep(RETRY);
    }
    Err("rank 0".into())
}

fn read_invitation(file: &Path) -> Option<Invitation> {
    // NFS remembers for up to a minute that a name was absent, unless its folder is opened again.
    drop(std::path::absolute(file).and_then(|file| fs::read_dir(file.with_file_name(""))));
    serde_json::from_reader(io::BufReader::new(fs::File::open(file).ok()?)).ok()
}

fn knock(rank: Rank, invitation: &Invitation) -> io::Result<TcpStream> {
    let is_here = rank.on_one_machine || invitation.host == host_name();
    let host = if is_here { "127.0.0.1" } else { &invitation.host };
    let mut stream = ((host, invitation.port).to_socket_addrs()?)
        .find_map(|address| TcpStream::connect_timeout(&address, GREETING).ok())
        .ok_or(ErrorKind::NotConnected)?;
    stream.set_read_timeout(Some(4 * GREETING))?;
    let numbers = [rank.index, rank.size].map(|number| (number as u64).to_le_bytes());
    stream.write_all(&[&invitation.token, numbers.as_flattened()].concat())?;
    let mut echo = [0; 16];
    stream.read_exact(&mut echo)?;
    if echo == invitation.token { Ok(stream) } else { Err(ErrorKind::InvalidData.into()) }
}
