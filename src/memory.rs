//! Host memory: how much there is, and how much of it this process holds.

use std::fs;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bytesize::ByteSize;

/// The processes of this job on this machine.
static RANKS_HERE: AtomicU64 = AtomicU64::new(1);

/// From now on, this process plans for an even share of the machine's memory among so many.
pub fn share_among(ranks: usize) {
    RANKS_HERE.store(ranks.max(1) as u64, Relaxed);
}

/// The most this process can hold: the machine's memory, or a lower limit of its own.
pub fn host_limit() -> u64 {
    least_of(1, |limit, _| limit)
}

/// The part of that which it may plan for.
pub fn host_share() -> u64 {
    least_of(RANKS_HERE.load(Relaxed), |limit, _| limit)
}

fn least_of(sharers: u64, bytes: impl Fn(u64, &str) -> u64) -> u64 {
    limits(sharers).into_iter().map(|(limit, name)| bytes(limit, name)).fold(u64::MAX, u64::min)
}

fn unused(limit: u64, name: &str) -> u64 {
    limit.saturating_sub(used(name))
}

/// Each limit, and the line of /proc/self/status that says how much of it is used. The machine and
/// the control group are divided among `sharers`.
fn limits(sharers: u64) -> [(u64, &'static str); 3] {
    // SAFETY: sysconf has no preconditions.
    let machine =
        unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let [address_space, data] = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
        // SAFETY: the pointer is to a live rlimit.
        unsafe { libc::getrlimit(resource, &mut limit) };
        limit.rlim_cur
    });
    let resident = GROUP_LIMITS.iter().copied().fold(machine as u64, u64::min);
    [(resident / sharers, "RssAnon:"), (address_space, "VmSize:"), (data, "VmData:")]
}

/// How much more this process can take.
pub fn host_room() -> u64 {
    least_of(1, unused)
}

/// How much more of its share it can take without pushing other processes out.
pub fn host_available() -> u64 {
    let sharers = RANKS_HERE.load(Relaxed);
    let available = kibibytes_in("/proc/meminfo", "MemAvailable:").unwrap_or(u64::MAX);
    (available / sharers).min(least_of(sharers, unused))
}

/// Gives the system what the allocator has kept of freed blocks.
pub fn trim() {
    // SAFETY: it has no preconditions.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// What this process holds, mapped files included.
pub fn host_resident() -> u64 {
    used("VmRSS:")
}

/// The most that it has held.
pub fn host_peak() -> u64 {
    // The quick figure starts at the peak of the program that this one has replaced.
    static QUICK_IS_OWN: AtomicBool = AtomicBool::new(false);
    // SAFETY: zeros are a valid rusage, and the pointer is to a live one.
    let quick = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        1024 * usage.ru_maxrss as u64
    };
    if QUICK_IS_OWN.load(Relaxed) {
        return quick;
    }
    let peak = used("VmHWM:");
    QUICK_IS_OWN.store((1..=peak).contains(&quick), Relaxed);
    peak
}

fn used(name: &str) -> u64 {
    kibibytes_in("/proc/self/status", name).unwrap_or(0)
}

/// In bytes.
fn kibibytes_in(file: &str, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    Some(1024 * text.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok()?)
}

/// Reading them takes a fifth of a small job's time.
static GROUP_LIMITS: LazyLock<Vec<u64>> = LazyLock::new(control_group_limits);

/// Containers and Slurm jobs are limited by their control group or by any group above it.
fn control_group_limits() -> Vec<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let mut limits = Vec::new();
    for line in groups.lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in std::path::Path::new(group).ancestors() {
            let text = fs::read_to_string(format!("{root}{}/{file}", group.display()));
            limits.extend(text.ok().and_then(|text| text.trim().parse::<u64>().ok()));
        }
    }
    limits
}

/// Refuses, before anything is allocated, what cannot fit. The message starts with `what`.
pub fn ensure_fits(what: &str, bytes: u128) -> Result<(), String> {
    // Asking the system takes longer than a small job does.
    let room = if bytes < 1 << 24 { u64::MAX } else { host_room() };
    if bytes <= room.into() {
        return Ok(());
    }
    Err(format!(
        "{what} would need {} of memory, and only {} is left",
        ByteSize(bytes.try_into().unwrap_or(u64::MAX)),
        ByteSize(room)
    ))
}
