//! Keeping our CUDA calls from disturbing the rest of the process.

use std::sync::{PoisonError, RwLock};

use cudarc::driver::{CudaContext, result, sys};

use super::discovery::driver_version;

/// Allocating, pinning and loading kernels may wait for every GPU, and hold up other threads' launches
/// meanwhile. A collective among threads would then wait for ever for its last member.
static COLLECTIVE: RwLock<()> = RwLock::new(());

/// To be held across such a call.
pub(super) fn not_during_a_collective() -> impl Sized {
    COLLECTIVE.read().unwrap_or_else(PoisonError::into_inner)
}

/// Until this is dropped, no thread makes such a call.
pub fn hold_off_others() -> impl Sized {
    COLLECTIVE.write().unwrap_or_else(PoisonError::into_inner)
}

/// Restores this thread's current context when dropped. PyTorch and CuPy take their GPU from it.
pub struct CallersContext(sys::CUcontext);

impl CallersContext {
    /// None without a driver.
    pub fn save() -> Option<Self> {
        driver_version().ok()?;
        Some(Self(result::ctx::get_current().ok().flatten().unwrap_or(std::ptr::null_mut())))
    }

    /// For a thread of the pool, which keeps our context unless it has another's. Changing it for
    /// every piece of a copy would cost as much as the copy.
    pub(super) fn save_if_other(ours: &CudaContext) -> Option<Self> {
        result::ctx::get_current()
            .ok()
            .flatten()
            .filter(|&current| current != ours.cu_ctx())
            .map(Self)
    }
}

impl Drop for CallersContext {
    fn drop(&mut self) {
        // SAFETY: the context was current on this thread, or is null.
        let _ = unsafe { result::ctx::set_current(self.0) };
    }
}
