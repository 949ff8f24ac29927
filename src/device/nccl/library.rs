//! Loading NCCL so that it disturbs nothing else in the process.
//!
//! NCCL takes its settings from the environment alone, and keeps them as long as it is loaded.
//! Changing the environment would race with other threads, so we answer its `getenv` ourselves.
//! In another's program, those answers and the library's version would then hold for the program's
//! own use of NCCL, so there we load a nameless copy of the file.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fmt, io, ptr};

use cudarc::driver::sys::CUstream;
use libloading::os::unix::{self, RTLD_LOCAL, RTLD_NOW};
use serde::{Deserialize, Serialize};

use super::elf::Elf;
use super::search;
use crate::device::alias::MemoryFile;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Version(c_int, c_int, c_int);

impl Version {
    /// Earlier ones have only calls that block, and would wait for a dead peer without end.
    const OLDEST: Self = Self(2, 14, 0);

    fn from_code(code: c_int) -> Self {
        // Until 2.8, the minor number had one digit.
        let major_unit = if code < 10_000 { 1000 } else { 10_000 };
        Self(code / major_unit, code % major_unit / 100, code % 100)
    }

    /// Whether, within one process, one GPU reads and writes the very buffers that another names.
    pub fn reaches_into_peers(self) -> bool {
        self < Self(2, 23, 0)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// Where NCCL listens, unless the user has named an interface.
#[derive(Clone, Copy, PartialEq)]
pub enum Network {
    Loopback,
    Any,
}

pub(super) type Comm = *mut c_void;
pub(super) type Status = c_int;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct UniqueId(pub [u8; 128]);

/// The first fields of `ncclConfig_t`, which are all that NCCL 2.14 has. Later ones fill in the rest.
#[repr(C)]
pub(super) struct Config {
    size: usize,
    magic: c_uint,
    version: c_uint,
    blocking: c_int,
}

impl Config {
    pub const NON_BLOCKING: Self =
        Self { size: size_of::<Self>(), magic: 0xcafe_beef, version: 21_400, blocking: 0 };
}

/// The buffer, the count, the type, the peer, the communicator and the stream.
type Transfer = unsafe extern "C" fn(u64, usize, c_int, c_int, Comm, CUstream) -> Status;

/// The functions have their signatures in nccl.h.
pub struct Library {
    pub path: PathBuf,
    pub version: Version,
    pub(super) error_string: unsafe extern "C" fn(Status) -> *const c_char,
    pub(super) unique_id: unsafe extern "C" fn(*mut UniqueId) -> Status,
    pub(super) init: unsafe extern "C" fn(*mut Comm, c_int, UniqueId, c_int, *mut Config) -> Status,
    pub(super) async_error: unsafe extern "C" fn(Comm, *mut Status) -> Status,
    pub(super) abort: unsafe extern "C" fn(Comm) -> Status,
    pub(super) group_start: unsafe extern "C" fn() -> Status,
    pub(super) group_end: unsafe extern "C" fn() -> Status,
    pub(super) send: Transfer,
    pub(super) receive: Transfer,
    pub(super) all_reduce:
        unsafe extern "C" fn(u64, u64, usize, c_int, c_int, Comm, CUstream) -> Status,
}

static OWNS_THE_PROCESS: AtomicBool = AtomicBool::new(false);

/// Says that nothing else in this process will use NCCL, which spares the copy.
pub fn own_the_process() {
    OWNS_THE_PROCESS.store(true, Relaxed);
}

/// Loads NCCL once, or says why it cannot be used.
pub fn load(network: Network) -> Result<&'static Library, &'static str> {
    static LOADED: [OnceLock<Result<Library, String>>; 2] = [const { OnceLock::new() }; 2];
    let first_usable = || {
        let mut attempts = search::candidates()?.into_iter().map(|path| {
            open(&path, network).map_err(|why| format!("{} cannot be used: {why}", path.display()))
        });
        let first = attempts.next().expect("there is a candidate");
        first.or_else(|why| attempts.find_map(Result::ok).ok_or(why))
    };
    LOADED[network as usize].get_or_init(first_usable).as_ref().map_err(String::as_str)
}

fn open(path: &Path, network: Network) -> Result<Library, Box<dyn std::error::Error>> {
    let mut file = File::open(path)?;
    let slots = Elf::open(&file)?.slots_of_import("getenv")?;
    let loaded_path = if OWNS_THE_PROCESS.load(Relaxed) {
        path.to_owned()
    } else {
        let mut copy = MemoryFile::new(c"nccl")?;
        io::copy(&mut file, &mut copy.0)?;
        Elf::open(&copy.0)?.make_anonymous()?;
        copy.into_path()
    };
    let stays_on_loopback =
        network == Network::Loopback && std::env::var_os("NCCL_SOCKET_IFNAME").is_none();
    let getenv = if stays_on_loopback { getenv_on_loopback } else { getenv };

    // SAFETY: NCCL's initialisers have no conditions, the slots are this library's, it is never
    // unloaded, and each function is given the type that nccl.h declares.
    unsafe {
        let handle = unix::Library::open(Some(loaded_path), RTLD_NOW | RTLD_LOCAL)?.into_raw();
        let library = std::mem::ManuallyDrop::new(unix::Library::from_raw(handle));
        slots.iter().try_for_each(|&slot| redirect(handle, slot, getenv))?;
        let mut code = 0;
        library.get::<unsafe extern "C" fn(*mut c_int) -> Status>("ncclGetVersion")?(&mut code);
        let version = Version::from_code(code);
        if version < Version::OLDEST {
            return Err(format!(
                "NCCL {version} cannot stop waiting for a worker that has failed, as {} and later \
                 can; `pip install --upgrade nvidia-nccl-cu12`",
                Version::OLDEST
            )
            .into());
        }
        Ok(Library {
            path: path.to_owned(),
            version,
            error_string: *library.get("ncclGetErrorString")?,
            unique_id: *library.get("ncclGetUniqueId")?,
            init: *library.get("ncclCommInitRankConfig")?,
            async_error: *library.get("ncclCommGetAsyncError")?,
            abort: *library.get("ncclCommAbort")?,
            group_start: *library.get("ncclGroupStart")?,
            group_end: *library.get("ncclGroupEnd")?,
            send: *library.get("ncclSend")?,
            receive: *library.get("ncclRecv")?,
            all_reduce: *library.get("ncclAllReduce")?,
        })
    }
}

type Getenv = unsafe extern "C" fn(*const c_char) -> *const c_char;

/// # Safety
/// The library of `handle` has the address of `getenv` at `slot`, and none of its code is running.
unsafe fn redirect(handle: *mut c_void, slot: u64, to: Getenv) -> io::Result<()> {
    // A link map starts with the library's address.
    let mut link_map: *const usize = ptr::null();
    unsafe {
        if libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut link_map).cast()) != 0 {
            return Err(io::ErrorKind::NotFound.into());
        }
        let slot = ptr::with_exposed_provenance_mut::<Getenv>(*link_map + slot as usize);
        let page_bytes = libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let page = slot.map_addr(|address| address - address % page_bytes).cast();
        if libc::mprotect(page, page_bytes, libc::PROT_READ | libc::PROT_WRITE) != 0 {
            return Err(io::Error::last_os_error());
        }
        slot.write(to);
    }
    Ok(())
}

/// The environment as NCCL sees it.
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller passes a C string.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        // These are meant for other communicators. They would make ours block, or meet at their port.
        b"NCCL_COMM_BLOCKING" | b"NCCL_COMM_ID" => ptr::null(),
        // The monitor listens on a fixed port, which another NCCL may want.
        b"NCCL_RAS_ENABLE" => c"0".as_ptr(),
        // SAFETY: as above.
        _ => unsafe { libc::getenv(name) },
    }
}

unsafe extern "C" fn getenv_on_loopback(name: *const c_char) -> *const c_char {
    // SAFETY: the caller passes a C string.
    unsafe {
        if CStr::from_ptr(name) == c"NCCL_SOCKET_IFNAME" { c"=lo".as_ptr() } else { getenv(name) }
    }
}
