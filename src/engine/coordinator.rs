//! Running the workers of one process, each on a thread, and hearing from them as they go.

use super::Alarm;
use super::channels::{Channels, Event};
use super::clock::Turns;
use super::control::Peers;
use super::member::Member;
use super::nccl::Nccl;
use super::worker::Worker;
use crate::Result;
use crate::device::{Device, receive_soon, within_share};

/// Returns each worker's result. The first failure raises the alarm, which stops the others.
pub fn run_threads<T: Send>(
    workers: &[Worker],
    alarm: &Alarm,
    nccl: Option<&Nccl>,
    turns: Option<&Turns>,
    work: &(dyn Fn(&Member) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let mut results = Vec::from_iter(workers.iter().map(|_| None));
    let sharers = if turns.is_some() { 1 } else { workers.len() };
    let gpu = |worker: &Worker| match &worker.device {
        Device::Gpu(gpu) => Some(gpu.info().ordinal),
        Device::Cpu(_) => None,
    };
    let share_one_gpu = workers.iter().all(|worker| gpu(worker) == gpu(&workers[0]));
    let (inboxes, letters): (Vec<_>, Vec<_>) =
        workers.iter().map(|_| crossbeam_channel::unbounded()).unzip();
    std::thread::scope(|scope| {
        let (events, heard) = crossbeam_channel::unbounded();
        let mut answers = Vec::new();
        for ((worker, result), inbox) in workers.iter().zip(&mut results).zip(letters) {
            let (events, (answer, values)) = (events.clone(), crossbeam_channel::unbounded());
            answers.push(answer);
            let (rank, inboxes) = (worker.rank, &inboxes[..]);
            let channels = Channels { rank, events, values, inbox, inboxes, share_one_gpu };
            scope.spawn(within_share(sharers, move || {
                let peers = Peers::Threads(&channels);
                let outcome =
                    worker.guarded(|| work(&Member::new(worker, peers, nccl, alarm, turns)));
                let _ = channels.events.send(Event::Ended(outcome.as_ref().err().cloned()));
                *result = Some(outcome);
            }));
        }
        drop(events);

        let mut shared = Vec::new();
        while let Ok(event) = receive_soon(&heard) {
            match event {
                Event::Advanced(done) => alarm.progress().advance(done),
                Event::Shared { rank, value } => shared.push((rank, value)),
                Event::Ended(failure) => {
                    failure.into_iter().for_each(|failure| _ = alarm.raise(failure));
                    // Whoever waits for the others from now on would wait in vain.
                    answers.drain(..).zip(&inboxes).for_each(|(_, inbox)| _ = inbox.send(None));
                }
            }
            if shared.len() == workers.len() {
                shared.sort();
                let all = Vec::from_iter(shared.drain(..).map(|(_, value)| value));
                answers.iter().for_each(|answer| _ = answer.send(all.clone()));
            }
        }
    });
    alarm.check()?;
    results.into_iter().map(|result| result.expect("every worker has ended")).collect()
}
