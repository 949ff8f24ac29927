//! The engine's own threads: keeping them within the caller's thread pool, and waking them soon.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvError};

/// `work`, for a thread of its own. New threads use rayon's global pool, which ignores a cap on the
/// caller's pool and does not survive a fork. So under another pool, `work` gets one too, of that
/// size divided among `sharers`: in the caller's own, workers that wait for each other would hang.
pub fn within_share(sharers: usize, work: impl FnOnce() + Send) -> impl FnOnce() + Send {
    let threads = rayon::current_thread_index().map(|_| rayon::current_num_threads() / sharers);
    move || match threads.map(|count| rayon::ThreadPoolBuilder::new().num_threads(count.max(1))) {
        Some(pool) => pool.build().expect("threads can be started").install(work),
        None => work(),
    }
}

/// Waking a thread takes longer than a round of a split colouring, so this looks for a while before it sleeps.
pub fn receive_soon<T>(channel: &Receiver<T>) -> Result<T, RecvError> {
    const PATIENCE: Duration = Duration::from_micros(500);
    let start = Instant::now();
    while channel.is_empty() && start.elapsed() < PATIENCE {
        std::thread::yield_now();
    }
    channel.recv()
}
