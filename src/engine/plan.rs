//! How many parts a job is cut into, and why.

use bytesize::ByteSize;
use mst_cluster_partition::MAX_PARTS;

/// Parts are neither exactly even nor free of boundaries.
const HEADROOM: f64 = 1.1;

#[derive(Debug, PartialEq)]
pub struct Plan {
    pub parts: u32,
    pub reason: String,
}

impl Plan {
    /// `need` is what the job takes in one part, and `memory` what each worker has.
    pub fn choose(need: u64, memory: u64, workers: usize) -> Self {
        let sizes = Self::sizes(need, memory);
        let share = need as f64 * HEADROOM / workers as f64;
        let (parts, why) = if workers == 1 && need <= memory {
            (1, sizes)
        } else if share <= memory as f64 {
            (workers as u64, format!("one for each worker; {sizes}"))
        } else {
            let turns = (share / (memory as f64 / 2.0)).ceil() as u64;
            (turns.saturating_mul(workers as u64), format!("{sizes}, half of it for one part"))
        };
        Self::of(parts.min(MAX_PARTS.into()) as u32, &why)
    }

    pub fn sizes(need: u64, memory: u64) -> String {
        format!("the job needs {} and each worker has {}", ByteSize(need), ByteSize(memory))
    }

    pub fn of(parts: u32, why: &str) -> Self {
        Self { parts, reason: format!("{parts} part{}: {why}", if parts == 1 { "" } else { "s" }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_only_as_far_as_workers_and_memory_ask() {
        for (need, memory, workers, parts) in [
            (100, 100, 1, 1),
            (100, 100, 4, 4),
            (101, 100, 1, 3),
            (1000, 100, 4, 24),
            (u64::MAX, 1, 2, MAX_PARTS),
        ] {
            assert_eq!(
                Plan::choose(need, memory, workers).parts,
                parts,
                "{need} {memory} {workers}"
            );
        }
    }
}
