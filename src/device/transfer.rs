//! What workers need to pass buffers among themselves.

use std::sync::{Arc, PoisonError, RwLock};

use super::{Device, View, ViewMut};
use crate::Result;

/// How the workers' 64-bit integers are combined. A sum wraps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Sum,
    Minimum,
}

impl Reduction {
    pub fn of(self, a: u64, b: u64) -> u64 {
        match self {
            Self::Sum => a.wrapping_add(b),
            Self::Minimum => a.min(b),
        }
    }
}

/// Another thread's bytes. They can be read until that thread has recalled them, and not after.
#[derive(Clone)]
pub struct Loan(Arc<RwLock<Option<View<'static, u8>>>>);

impl Loan {
    /// Lends `views` while `work` runs. However that ends, this waits for any copy in progress.
    pub fn during<T>(views: &[View<u8>], work: impl FnOnce(&[Self]) -> T) -> T {
        struct Lent(Vec<Loan>);
        impl Drop for Lent {
            fn drop(&mut self) {
                for loan in &self.0 {
                    *loan.0.write().unwrap_or_else(PoisonError::into_inner) = None;
                }
            }
        }
        let lend = |view: &View<u8>| {
            // SAFETY: the view is used only under the lock, and is taken away before this returns.
            let view = unsafe { View::at(view.address(), view.len(), view.is_on_gpu()) };
            Self(Arc::new(Some(view).into()))
        };
        work(&Lent(views.iter().map(lend).collect()).0)
    }

    /// Fills each room from its loan, whose bytes are on the GPU of `device` or on the host.
    /// Returns false, and copies nothing, if any has been recalled.
    pub fn copy_all(device: &Device, copies: &[(Self, ViewMut<u8>)]) -> Result<bool> {
        let (loans, rooms): (Vec<_>, Vec<_>) = (copies.iter())
            .map(|(loan, room)| (loan.0.read().unwrap_or_else(PoisonError::into_inner), *room))
            .unzip();
        let Some(views) = loans.iter().map(|loan| **loan).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let queued =
            rooms.into_iter().zip(views).try_for_each(|(room, view)| device.copy(room, view));
        queued.and(device.synchronize()).map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recalled_loan_is_not_read() {
        let mut room = [0u8; 3];
        let mut copy = |loan: &Loan| {
            Loan::copy_all(Device::host(), &[(loan.clone(), ViewMut::of_mut(&mut room))]).unwrap()
        };
        let kept = Loan::during(&[View::of(&[1, 2, 3])], |loans| {
            assert!(copy(&loans[0]));
            loans[0].clone()
        });
        assert!(!copy(&kept));
        assert_eq!(room, [1, 2, 3]);
    }
}
