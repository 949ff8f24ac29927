//! A worker's progress through its domains, as parts of one long search.

use std::sync::{Mutex, PoisonError};

use crate::progress::{Amount, Progress};

/// The first search of a turn fills that turn's part as it goes, and the end of the turn fills the rest.
pub struct Turns<'a> {
    whole: &'a dyn Progress,
    turn: Mutex<Turn>,
}

#[derive(Default)]
struct Turn {
    part: u64,
    reported: u64,
    /// The items of its first search, and how many are done.
    items: Option<(u64, u64)>,
}

impl<'a> Turns<'a> {
    /// What a worker reports for one pass over all its domains.
    pub const PASS: u64 = 1 << 20;

    pub fn new(whole: &'a dyn Progress) -> Self {
        Self { whole, turn: Mutex::default() }
    }

    /// Ends a turn, and starts one that is worth so much of a pass.
    pub fn next(&self, part: u64) {
        let mut turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.whole.advance(turn.part - turn.reported);
        *turn = Turn { part, ..Turn::default() };
    }
}

impl Progress for Turns<'_> {
    fn begin(&self, _: &str, total: Amount) {
        if let Amount::Items(total @ 1..) = total {
            self.turn
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .items
                .get_or_insert((total, 0));
        }
    }

    fn advance(&self, more: u64) {
        let turn = &mut *self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((total, done)) = &mut turn.items else { return };
        *done = (*done + more).min(*total);
        let due = (u128::from(turn.part) * u128::from(*done) / u128::from(*total)) as u64;
        if due > turn.reported {
            self.whole.advance(due - std::mem::replace(&mut turn.reported, due));
        }
    }

    fn is_cancelled(&self) -> bool {
        self.whole.is_cancelled()
    }
}
