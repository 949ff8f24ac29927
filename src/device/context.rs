//! What a process keeps of each GPU from one job to the next: its context, its loaded kernels and
//! its pinned memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cudarc::driver::{CudaContext, CudaModule, result, sys};

use super::gate::not_during_a_collective;
use super::staging::Staging;
use crate::Result;

pub(super) type LoadedModules = Mutex<HashMap<(&'static str, bool), Arc<CudaModule>>>;

const KEPT_FOR: Duration = Duration::from_secs(1);

static OPENED: Mutex<BTreeMap<usize, Shared>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Shared {
    pub context: Arc<CudaContext>,
    pub modules: Arc<LoadedModules>,
    pub staging: Arc<Staging>,
}

impl Shared {
    pub fn of(ordinal: usize) -> Result<Self> {
        idle_since().iter_mut().for_each(|since| *since = None);
        let _not_now = not_during_a_collective();
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(shared) = opened.get(&ordinal) {
            return Ok(shared.clone());
        }
        let context = CudaContext::new(ordinal)?;
        // SAFETY: a buffer passes between streams only after the first is synchronised.
        unsafe { context.disable_event_tracking() };
        // By default the pool returns memory at every synchronisation, and each part would map it anew.
        if let Some(pool) = pool_of(&context) {
            let (attribute, mut threshold) =
                (sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, u64::MAX);
            // SAFETY: the attribute is a 64-bit integer.
            unsafe {
                result::mem_pool::set_attribute(pool, attribute, (&raw mut threshold).cast())
            }?;
        }
        Ok(opened
            .entry(ordinal)
            .or_insert(Self { context, modules: Arc::default(), staging: Arc::default() })
            .clone())
    }
}

fn pool_of(context: &CudaContext) -> Option<sys::CUmemoryPool> {
    // SAFETY: the device is the context's.
    context
        .has_async_alloc()
        .then(|| unsafe { result::device::get_default_mem_pool(context.cu_device()) }.ok())?
}

/// Lets each of these GPUs read and write our buffers on the others, where they can reach each other.
/// The peer access that NCCL turns on does not cover a memory pool.
pub fn open_to_peers(contexts: &[&CudaContext]) -> Result<()> {
    let _not_now = not_during_a_collective();
    for owner in contexts.iter().filter(|owner| owner.has_async_alloc()) {
        owner.bind_to_thread()?;
        for peer in contexts.iter().filter(|peer| peer.ordinal() != owner.ordinal()) {
            let location = sys::CUmemLocation {
                type_: sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE,
                id: peer.ordinal() as i32,
            };
            let flags = sys::CUmemAccess_flags::CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
            let mut can_reach = 0;
            // SAFETY: the devices are the contexts', and the pointers are to live values.
            unsafe {
                sys::cuDeviceCanAccessPeer(&mut can_reach, peer.cu_device(), owner.cu_device())
                    .result()?;
                if can_reach != 0 {
                    let pool = result::device::get_mem_pool(owner.cu_device())?;
                    sys::cuMemPoolSetAccess(pool, &sys::CUmemAccessDesc { location, flags }, 1)
                        .result()?;
                }
            }
        }
    }
    Ok(())
}

/// What the pool holds and nothing uses.
pub(super) fn idle_bytes(context: &CudaContext) -> u64 {
    use sys::CUmemPool_attribute::*;
    let bytes = |attribute| {
        let mut bytes = 0u64;
        // SAFETY: both attributes are 64-bit integers.
        unsafe {
            result::mem_pool::get_attribute(pool_of(context)?, attribute, (&raw mut bytes).cast())
        }
        .ok()?;
        Some(bytes)
    };
    let both =
        bytes(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT).zip(bytes(CU_MEMPOOL_ATTR_USED_MEM_CURRENT));
    both.map_or(0, |(reserved, used)| reserved.saturating_sub(used))
}

/// Returns the memory of finished jobs to the driver, for others to use, unless another job follows
/// soon: mapping it again would take longer than many a job.
pub fn release_memory_when_idle() {
    let opened =
        Vec::from_iter(OPENED.lock().unwrap_or_else(PoisonError::into_inner).values().cloned());
    // Only what is known to be freed can be released.
    let synchronize = |shared: &Shared| {
        let _not_now = not_during_a_collective();
        shared.context.synchronize().is_ok()
    };
    if opened.iter().filter(|shared| synchronize(shared)).count() == 0 {
        return;
    }
    if idle_since().replace(Some(Instant::now())).is_none() {
        drop(std::thread::Builder::new().spawn(|| {
            while !has_waited() {
                std::thread::sleep(KEPT_FOR / 4);
            }
        }));
    }
}

/// Whether the waiting is over, because the memory is released or in use again.
fn has_waited() -> bool {
    let was_idle =
        match idle_since().take_if(|since| since.is_none_or(|it| it.elapsed() > KEPT_FOR)) {
            None => return false,
            Some(since) => since.is_some(),
        };
    let _not_now = not_during_a_collective();
    let opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
    for Shared { context, .. } in opened.values().filter(|_| was_idle) {
        if let (Ok(()), Some(pool)) = (context.bind_to_thread(), pool_of(context)) {
            // Otherwise this thread could spoil a CUDA graph that the caller is recording.
            let mut mode = sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
            // SAFETY: the pointer is live, and trimming leaves alone whatever is still allocated.
            unsafe {
                sys::cuThreadExchangeStreamCaptureMode(&mut mode);
                let _ = result::mem_pool::trim_to(pool, 0);
            }
        }
    }
    true
}

/// None while no thread waits to release memory. It holds none if a job has begun since.
fn idle_since() -> MutexGuard<'static, Option<Option<Instant>>> {
    static IDLE_SINCE: Mutex<Option<Option<Instant>>> = Mutex::new(None);
    IDLE_SINCE.lock().unwrap_or_else(PoisonError::into_inner)
}
