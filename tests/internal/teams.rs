//! The engine in one process: order, overlap and failure.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Error;
use crate::engine::{Payload, Team};

fn team(workers: usize) -> Team {
    let builder = crate::Engine::builder().devices(crate::Devices::CpuWorkers(workers));
    builder.memory_limit(1000).selector.team().unwrap()
}

#[test]
fn results_come_back_in_task_order() {
    let results = team(3).map(2..12, &|_, task| Ok(Payload::default().with(&vec![task; task])));
    let results: Vec<Vec<usize>> = results.unwrap().iter_mut().map(Payload::take).collect();
    assert!(results.into_iter().eq((2..12).map(|task| vec![task; task])));
}

#[test]
fn the_next_task_loads_while_one_is_solved() {
    let both = Barrier::new(2);
    let meet_if = |wanted: bool| usize::from(wanted && both.wait().is_leader());
    let meetings = AtomicUsize::new(0);
    let load = |_: &_, task: usize| {
        meetings.fetch_add(meet_if(task == 1), Relaxed);
        Ok(task)
    };
    let solve = |_: &_, task: usize| {
        meetings.fetch_add(meet_if(task == 0), Relaxed);
        Ok(Payload::default())
    };
    team(1).run(0..2, true, &load, &solve).unwrap();
    assert_eq!(meetings.into_inner(), 1);
}

#[test]
fn workers_and_loaders_share_the_callers_thread_cap() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(12).build().unwrap();
    let load = |_: &_, _| Ok(rayon::current_num_threads());
    let solve =
        |_: &_, loaders| Ok(Payload::default().with(&[loaders, rayon::current_num_threads()]));
    for mut result in pool.install(|| team(2).run(0..4, true, &load, &solve)).unwrap() {
        assert_eq!(result.take::<usize>(), [3, 6]);
    }
}

#[test]
fn a_panic_while_loading_or_solving_stops_the_team() {
    for panics_in_load in [true, false] {
        let mut team = team(4);
        let step = |is_load: bool, task: usize| {
            assert!(task != 5 || is_load != panics_in_load, "injected")
        };
        let load = |_: &_, task| {
            step(true, task);
            Ok(task)
        };
        let solve = |_: &_, task| {
            step(false, task);
            Ok(Payload::default())
        };
        // More tasks than could ever finish.
        let error = team.run(0..usize::MAX, true, &load, &solve).unwrap_err();
        assert_eq!(error.to_string(), "worker 1 on cpu: internal error: injected");
    }
}

#[test]
fn a_failed_allocation_keeps_its_kind_and_names_its_worker() {
    let outcome = team(4).map(0..8, &|device, task| {
        device.budget().reserve(if task == 6 { 1001 } else { 1 }).map(|_| Payload::default())
    });
    let Err(Error::Worker { rank: 2, source, .. }) = outcome else { panic!("{outcome:?}") };
    assert!(matches!(*source, Error::OutOfDeviceMemory(_)));
}
