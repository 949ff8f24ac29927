//! The engine in one process: exchange, progress and failure.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::device::Device;
use crate::engine::Team;
use crate::{Devices, Engine, Error, Progress};

fn team(workers: usize) -> Team {
    Engine::builder()
        .devices(Devices::CpuWorkers(workers))
        .memory_limit(1000)
        .selector
        .team()
        .unwrap()
}

#[test]
fn unequal_devices_get_unequal_shares() {
    let devices = [3000, 1000].map(|bytes| Device::Cpu(crate::device::Budget::new(bytes)));
    let team =
        Team::new(devices.into(), None, None, &(Arc::new(crate::Cancel::default()) as _)).unwrap();
    assert_eq!([team.share_of(0, 21), team.share_of(1, 21)], [0..16, 16..21]);
}

#[test]
fn the_coordinator_hears_of_progress_while_the_workers_run() {
    #[derive(Default)]
    struct Counter(AtomicU64);
    impl Progress for Counter {
        fn advance(&self, done: u64) {
            self.0.fetch_add(done, Relaxed);
        }
    }
    let counter = Arc::new(Counter::default());
    let team = Engine::builder()
        .devices(Devices::CpuWorkers(3))
        .progress(counter.clone())
        .selector
        .team()
        .unwrap();
    let heard = team.each(|member| {
        member.progress().advance(5);
        member.share(()).map(|_| counter.0.load(Relaxed))
    });
    assert_eq!(heard.unwrap(), [15; 3]);
}

#[test]
fn workers_share_the_callers_thread_cap() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(12).build().unwrap();
    assert_eq!(
        pool.install(|| team(2).each(|_| Ok(rayon::current_num_threads()))).unwrap(),
        [6, 6]
    );
}

#[test]
fn a_panic_stops_workers_that_work_and_those_that_wait() {
    let outcome = team(4).each(|member| {
        assert!(member.rank() != 1, "injected");
        while member.rank() == 0 && !member.progress().is_cancelled() {}
        member.share(())
    });
    assert_eq!(outcome.unwrap_err().to_string(), "worker 1 on cpu: internal error: injected");
}

#[test]
fn a_failed_allocation_keeps_its_kind_and_names_its_worker() {
    let outcome = team(4).each(|member| {
        member.device().budget().reserve(if member.rank() == 2 { 1001 } else { 1 }).map(drop)
    });
    let Err(Error::Worker { rank: 2, source, .. }) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(*source, Error::OutOfDeviceMemory(_)));
}
