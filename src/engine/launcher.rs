//! What a launcher's variables say of this process.

use std::env;

/// Rank, size, rank on this machine, and size on this machine: torchrun, Open MPI, MPICH.
const LAUNCHERS: [[&str; 4]; 3] = [
    ["RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"],
    [
        "OMPI_COMM_WORLD_RANK",
        "OMPI_COMM_WORLD_SIZE",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_LOCAL_SIZE",
    ],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"],
];

/// This process's place among those that a launcher started.
#[derive(Clone, Copy, Debug)]
pub struct Rank {
    /// From 0.
    pub index: usize,
    /// The ranks of the job.
    pub size: usize,
    /// Its place among those on this machine.
    pub local_index: usize,
    /// The ranks on this machine, if the launcher says.
    pub local_size: Option<usize>,
    /// Whether all ranks can be reached without listening on a network.
    pub is_on_loopback: bool,
}

impl Rank {
    /// None without a launcher.
    pub fn from_environment() -> Option<Self> {
        Self::from_variables(|name| env::var(name).ok())
    }

    fn from_variables(text: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let number = |name: &str| text(name)?.parse::<usize>().ok();
        // A script started by sbatch alone has only the job's variables, and not a step's.
        let slurm_size = number("SLURM_STEP_NUM_TASKS").or(number("SLURM_NTASKS"));
        let mut launchers = LAUNCHERS.iter().map(|names| names.map(number));
        let (index, size, local_index, local_size) =
            match launchers.find(|it| it[0].and(it[1]).is_some()) {
                Some([index, size, local_index, local_size]) => {
                    (index?, size?, local_index, local_size)
                }
                None => (number("SLURM_PROCID")?, slurm_size?, None, None),
            };
        // Under `srun --mpi=pmi2`, only Slurm's own variables describe the nodes.
        let slurm_local_size = || {
            let counts = text("SLURM_STEP_TASKS_PER_NODE").or(text("SLURM_TASKS_PER_NODE"));
            let by_node = counts
                .and_then(|counts| tasks_on_node(&counts, number("SLURM_NODEID").unwrap_or(0)));
            let nodes = number("SLURM_STEP_NUM_NODES").or(number("SLURM_NNODES"));
            if nodes == Some(1) { Some(size) } else { by_node }
        };
        let local_size =
            local_size.or_else(|| slurm_local_size().filter(|_| slurm_size == Some(size)));
        let names_loopback =
            text("NCCL_SOCKET_IFNAME").is_some_and(|name| name.trim_start_matches('=') == "lo");
        Some(Self {
            index,
            size,
            local_index: local_index.or(number("SLURM_LOCALID")).unwrap_or(index),
            local_size,
            is_on_loopback: local_size == Some(size) || names_loopback,
        })
    }
}

/// Slurm writes four tasks on each of two nodes, and three on a third, as `4(x2),3`.
fn tasks_on_node(counts: &str, mut node: usize) -> Option<usize> {
    for run in counts.split(',') {
        let (tasks, nodes) = run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return tasks.parse().ok(),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_launcher_gives_the_ranks_on_this_node() {
        let (slurm, pmi) = ("SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=11", "PMI_RANK=5 PMI_SIZE=11");
        let counts = "SLURM_STEP_TASKS_PER_NODE";
        for (variables, local_size, is_on_loopback) in [
            (format!("{slurm} {counts}=4(x2),3 SLURM_NODEID=1"), Some(4), false),
            (format!("{slurm} {counts}=4(x2),3 SLURM_NODEID=2"), Some(3), false),
            (format!("{slurm} {counts}=11"), Some(11), true),
            (format!("{slurm} {pmi} {counts}=11"), Some(11), true),
            (format!("{slurm} {pmi} SLURM_STEP_NUM_NODES=1"), Some(11), true),
            (format!("{slurm} {pmi} {counts}=6,5 SLURM_NODEID=0"), Some(6), false),
            (
                format!("{pmi} MPI_LOCALNRANKS=2 SLURM_STEP_NUM_TASKS=6 {counts}=1(x6)"),
                Some(2),
                false,
            ),
            (format!("{pmi} SLURM_STEP_NUM_TASKS=1 SLURM_STEP_NUM_NODES=1"), None, false),
            ("RANK=5 WORLD_SIZE=11 LOCAL_WORLD_SIZE=11".into(), Some(11), true),
            ("RANK=5 WORLD_SIZE=11 NCCL_SOCKET_IFNAME==lo".into(), None, true),
        ] {
            let text = |name: &str| {
                let mut pairs = variables.split(' ').filter_map(|pair| pair.split_once('='));
                pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
            };
            let rank = super::Rank::from_variables(text).unwrap();
            assert_eq!(
                (rank.index, rank.size, rank.local_size, rank.is_on_loopback),
                (5, 11, local_size, is_on_loopback),
                "{variables}"
            );
        }
    }
}
