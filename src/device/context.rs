//! What a process keeps of each GPU from one job to the next: its context, its loaded kernels and
//! its pinned memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{CudaContext, CudaModule, result, sys};

use super::gate::not_during_a_collective;
use super::staging::Staging;
use crate::Result;

/// A file of kernels/ptx.
#[derive(Clone, Copy)]
pub struct Module {
    pub name: &'static str,
    pub ptx: &'static str,
    /// The same kernels for compute capability 8.0 and later, where its instructions pay.
    pub ptx_80: Option<&'static str>,
}

pub(super) type LoadedModules = Mutex<HashMap<(&'static str, bool), Arc<CudaModule>>>;

static OPENED: Mutex<BTreeMap<usize, Shared>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Shared {
    pub context: Arc<CudaContext>,
    pub modules: Arc<LoadedModules>,
    pub staging: Arc<Staging>,
}

impl Shared {
    pub fn of(ordinal: usize) -> Result<Self> {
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

/// Returns the memory of finished jobs to the driver, for other libraries in the process to use.
pub fn release_idle_memory() {
    let _not_now = not_during_a_collective();
    for Shared { context, .. } in OPENED.lock().unwrap_or_else(PoisonError::into_inner).values() {
        if let (Ok(()), Some(pool)) = (context.synchronize(), pool_of(context)) {
            // SAFETY: trimming leaves alone whatever is still allocated.
            let _ = unsafe { result::mem_pool::trim_to(pool, 0) };
        }
    }
}
