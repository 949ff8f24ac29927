//! Running the workers of one process, each on a thread, and hearing from them as they go.

use std::sync::Mutex;

use super::Alarm;
use super::member::{Control, Event, Member, receive_soon};
use super::worker::Worker;
use crate::Result;
use crate::device::within_share;

/// Returns each worker's result. The first failure raises the alarm, which stops the others.
pub fn run_threads<T: Send>(
    workers: &[Worker],
    alarm: &Alarm,
    turns: Option<&Mutex<()>>,
    work: &(dyn Fn(&Member) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let mut results = Vec::from_iter(workers.iter().map(|_| None));
    let sharers = if turns.is_some() { 1 } else { workers.len() };
    std::thread::scope(|scope| {
        let (events, heard) = crossbeam_channel::unbounded();
        let mut answers = Vec::new();
        for (worker, result) in workers.iter().zip(&mut results) {
            let (events, (answer, values)) = (events.clone(), crossbeam_channel::unbounded());
            answers.push(answer);
            scope.spawn(within_share(sharers, move || {
                let control = Control::Threads { events: events.clone(), values };
                let outcome = worker
                    .guarded(|| work(&Member::new(worker, workers.len(), control, alarm, turns)));
                let _ = events.send(Event::Ended(outcome.as_ref().err().cloned()));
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
                    answers.clear();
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
