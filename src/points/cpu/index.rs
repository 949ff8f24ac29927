//! What both ways of searching offer.

use crate::points::Space;
use crate::points::lists::Request;
use crate::progress::Progress;

/// Consecutive points, ready to be searched.
pub trait Index: Send {
    /// Puts the points into the queries' lists, where they beat what is there. It may stop
    /// early if the work is cancelled.
    fn improve(
        &self,
        space: &Space,
        batch: Request,
        keys: &mut [f64],
        ids: &mut [u32],
        progress: &dyn Progress,
    );
}
