//! A file in memory that survives being changed by someone else.
//!
//! Reading a mapped page that a truncation removed raises SIGBUS. For our own mappings the handler
//! puts zeros there instead, and the reader learns afterwards that the file changed.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::SystemTime;

use memmap2::{Mmap, UncheckedAdvice};

/// The handler may take no lock, so the mappings stand in a fixed table. Linux allows few more.
static WATCHED: [Watch; 60_000] = [const { Watch::unused() }; _];
static NEXT_WATCH: AtomicUsize = AtomicUsize::new(0);
static EARLIER_HANDLER: OnceLock<libc::sigaction> = OnceLock::new();

struct Watch {
    start: AtomicUsize,
    end: AtomicUsize,
    has_lost_pages: AtomicBool,
}

impl Watch {
    const fn unused() -> Self {
        Self {
            start: AtomicUsize::new(0),
            end: AtomicUsize::new(0),
            has_lost_pages: AtomicBool::new(false),
        }
    }
}

enum Handle {
    Open(File),
    Named(PathBuf),
}

pub struct Mapping {
    bytes: Mmap,
    file: Handle,
    modified: SystemTime,
    watch: &'static Watch,
}

impl Mapping {
    pub fn new(file: File) -> io::Result<Self> {
        EARLIER_HANDLER.get_or_init(install_handler);
        let modified = file.metadata()?.modified()?;
        // SAFETY: the bytes are only read, and what was made of them is dropped if they changed.
        let bytes = unsafe { Mmap::map(&file) }?;
        let range = bytes.as_ptr_range();
        let claim = |watch: &&Watch| {
            watch.start.compare_exchange(0, range.start.addr(), SeqCst, SeqCst).is_ok()
        };
        let (earlier, later) = WATCHED.split_at(NEXT_WATCH.fetch_add(1, SeqCst) % WATCHED.len());
        let watch = later
            .iter()
            .chain(earlier)
            .find(claim)
            .ok_or(io::Error::from_raw_os_error(libc::EMFILE))?;
        watch.has_lost_pages.store(false, SeqCst);
        watch.end.store(range.end.addr(), SeqCst);
        Ok(Self { bytes, file: Handle::Open(file), modified, watch })
    }

    /// A folder may have more files than a process can keep open.
    pub fn close_file(&mut self, path: &Path) {
        self.file = Handle::Named(path.into());
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Gives up the pages of this range, which are read again if they are used again.
    pub fn release(&self, range: std::ops::Range<usize>) {
        // SAFETY: the mapping is of a file and is never written, so its bytes stay the same.
        let _ = unsafe {
            self.bytes.unchecked_advise_range(UncheckedAdvice::DontNeed, range.start, range.len())
        };
    }

    pub fn has_changed(&self) -> bool {
        let is_same = |now: std::fs::Metadata| {
            now.len() == self.bytes.len() as u64
                && now.modified().is_ok_and(|it| it == self.modified)
        };
        let now = match &self.file {
            Handle::Open(file) => file.metadata(),
            Handle::Named(path) => path.metadata(),
        };
        self.watch.has_lost_pages.load(SeqCst) || !now.is_ok_and(is_same)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        self.watch.end.store(0, SeqCst);
        self.watch.start.store(0, SeqCst);
    }
}

/// Returns the handler that it replaces.
fn install_handler() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the type that its flags say.
    unsafe {
        let [mut ours, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut earlier);
        earlier
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid `info`, these calls are safe in a handler, and the pages
    // replaced are the rest of a live mapping of ours.
    unsafe {
        let address = (*info).si_addr();
        let holds = |watch: &&Watch| {
            (watch.start.load(SeqCst)..watch.end.load(SeqCst)).contains(&address.addr())
        };
        if let Some(watch) = WATCHED.iter().find(holds) {
            watch.has_lost_pages.store(true, SeqCst);
            let page =
                address.map_addr(|it| it & !(libc::sysconf(libc::_SC_PAGESIZE) as usize - 1));
            let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            if libc::mmap(page, watch.end.load(SeqCst) - page.addr(), libc::PROT_READ, flags, -1, 0)
                == page
            {
                return;
            }
        }
        // It is someone else's, whose handler gets it.
        libc::sigaction(
            signal,
            EARLIER_HANDLER.get().unwrap_or(&std::mem::zeroed()),
            std::ptr::null_mut(),
        );
        libc::raise(signal);
    }
}
