//! One job as several processes, on loopback. On a GPU they use NCCL, each posing as its own host.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};

use crate::support::{Backend, Folder, assert_failed, summary_of};

on_cpu_and_gpu!([
    ranks_write_the_single_device_result,
    a_killed_rank_ends_the_others,
    a_rank_killed_among_its_exchanges_ends_the_others
]);

fn rank_command(folder: &Folder, arguments: &str, rank: usize) -> Command {
    let mut command = folder.command(&format!("{arguments} --rendezvous meet --json"));
    command.env("NCCL_HOSTID", format!("rank-{rank}"));
    command.envs([("NCCL_SOCKET_IFNAME", "lo"), ("NCCL_IB_DISABLE", "1"), ("NCCL_NET", "Socket")]);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Starts a rank for each line of arguments, as torchrun would.
fn start(folder: &Folder, arguments: &[&str]) -> Vec<Child> {
    let spawn = |(rank, line): (usize, &&str)| {
        let place = [("RANK", rank.to_string()), ("WORLD_SIZE", arguments.len().to_string())];
        rank_command(folder, line, rank).envs(place).spawn().unwrap()
    };
    arguments.iter().enumerate().map(spawn).collect()
}

fn finish(ranks: Vec<Child>) -> Vec<Output> {
    ranks.into_iter().map(|rank| rank.wait_with_output().unwrap()).collect()
}

pub fn outputs_of_ranks(folder: &Folder, arguments: &[&str]) -> Vec<Output> {
    finish(start(folder, arguments))
}

/// Rank 0's summary; the others must succeed in silence.
pub fn run_ranks(folder: &Folder, arguments: &str, count: usize) -> serde_json::Value {
    let outputs = finish(start(folder, &vec![arguments; count]));
    let summary = summary_of(&outputs[0]);
    assert!(outputs[1..].iter().all(|output| output.status.success() && output.stdout.is_empty()));
    summary
}

fn with_graph(kind: &str) -> Folder {
    let folder = Folder::new();
    folder.summary(&format!("generate {kind} --vertices 50000 -o in.egr"));
    folder
}

fn ranks_write_the_single_device_result(backend: Backend) {
    let plans = ["--device-memory 1MiB", "", "--parts 6", "--parts 9 --device-memory 256KiB"];
    for (kind, count, plan) in
        [("road", 4, 0), ("random", 2, 0), ("rmat", 4, 1), ("road", 2, 2), ("mesh", 4, 3)]
    {
        let folder = with_graph(kind);
        folder.summary("mst in.egr --cpu -o whole.h5");
        let arguments = format!("mst in.egr {} {} -o split.h5", backend.flags(), plans[plan]);
        let summary = run_ranks(&folder, &arguments, count);
        assert_eq!(summary["transport"], if backend == Backend::Gpu { "nccl" } else { "channel" });
        assert_eq!(summary["devices"].as_array().unwrap().len(), count);
        assert_eq!(folder.results("split.h5").forest, folder.results("whole.h5").forest);
        assert_eq!(folder.names(), ["in.egr", "split.h5", "whole.h5"]);
    }
}

fn make_pipe(folder: &Folder) {
    assert!(Command::new("mkfifo").arg(folder.path("pipe.gr")).status().unwrap().success());
}

/// Returns when a process has begun to read the pipe, on which it then waits.
fn wait_for_reader(folder: &Folder) -> File {
    File::options().write(true).open(folder.path("pipe.gr")).unwrap()
}

fn a_killed_rank_ends_the_others(backend: Backend) {
    for victim in [0, 2] {
        let folder = with_graph("road");
        make_pipe(&folder);
        let line = format!("mst pipe.gr {} -o out.h5", backend.flags());
        let mut ranks = start(&folder, &[&*line; 3]);
        let _writer = wait_for_reader(&folder);
        let mut killed = ranks.remove(victim);
        killed.kill().and_then(|()| killed.wait()).unwrap();
        for output in finish(ranks) {
            assert_failed(&output, 1, &[&format!("error: rank {victim} has ended")]);
        }
        assert_eq!(folder.names(), ["in.egr", "pipe.gr"]);
    }
}

/// The ranks would exchange forests for days, so the kill finds them in or around a collective.
fn a_rank_killed_among_its_exchanges_ends_the_others(backend: Backend) {
    let folder = Folder::new();
    folder.summary("generate road --vertices 1000000 -o in.egr");
    for victim in [0, 1, 2] {
        let line = format!("mst in.egr {} --repeat 100000000 -o out.h5", backend.flags());
        let mut ranks = start(&folder, &[&*line; 3]);
        let mut notices = BufReader::new(ranks[0].stderr.as_mut().unwrap()).lines();
        assert!(notices.next().unwrap().unwrap().contains("3 shards"));
        std::thread::sleep(std::time::Duration::from_millis(300));
        let mut killed = ranks.remove(victim);
        killed.kill().and_then(|()| killed.wait()).unwrap();
        finish(ranks).iter().for_each(|output| assert_failed(output, 1, &["error: "]));
        assert_eq!(folder.names(), ["in.egr"]);
    }
}

#[test]
fn ctrl_c_or_a_hang_up_ends_a_job_with_one_error_and_no_result() {
    for signal in [libc::SIGINT, libc::SIGHUP] {
        let folder = Folder::new();
        make_pipe(&folder);
        let mut command = folder.command("mst pipe.gr --workers 3 -o out.h5");
        // SAFETY: `signal` may be called between fork and exec. The tests may run under nohup.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        let job = command.stderr(Stdio::piped()).spawn().unwrap();
        let _writer = wait_for_reader(&folder);
        // SAFETY: the process is our child, and has not been waited for.
        unsafe { libc::kill(job.id() as i32, signal) };
        let output = job.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(1), &b"error: interrupted\n"[..])
        );
        assert_eq!(folder.names(), ["pipe.gr"]);
    }
}

#[test]
fn a_rank_reports_its_own_failure_and_not_the_others_leaving() {
    let folder = with_graph("road");
    for _ in 0..10 {
        for output in outputs_of_ranks(&folder, &["mst absent.egr --cpu", "mst in.egr --cpu"]) {
            assert_failed(&output, 1, &["absent.egr"]);
        }
    }
}

#[test]
fn ranks_that_differ_all_stop() {
    let folder = with_graph("road");
    folder.summary("generate road --vertices 50000 --seed 9 -o other.egr");
    for (other, mention) in [
        ("mst other.egr --cpu", "different inputs"),
        ("mst in.egr --cpu --maximum", "mst.maximum is false on rank 0 and true on rank 1"),
        ("mst in.egr --cpu --parts 5", "devices.parts"),
        ("mst absent.egr --cpu", "absent.egr"),
    ] {
        for output in outputs_of_ranks(&folder, &["mst in.egr --cpu -o out.h5", other]) {
            assert_failed(&output, 1, &[mention]);
        }
    }
    assert!(!folder.path("out.h5").exists());
}

#[test]
fn every_launchers_variables_are_understood_and_a_stale_file_is_replaced() {
    let folder = with_graph("road");
    for (rank_name, size_name) in
        [("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"), ("SLURM_PROCID", "SLURM_NTASKS")]
    {
        folder.write("meet", format!(r#"{{"host":"old","port":0,"token":{:?}}}"#, [0; 16]));
        let spawn = |rank: usize| {
            let place = [(rank_name, rank.to_string()), (size_name, "2".into())];
            rank_command(&folder, "mst in.egr --cpu --verify", rank).envs(place).spawn().unwrap()
        };
        assert_eq!(summary_of(&finish(vec![spawn(1), spawn(0)])[1])["parts"], 2);
    }
}

#[test]
fn each_rank_plans_for_its_share_of_its_own_nodes_memory() {
    let folder = with_graph("road");
    let memory = folder.summary("devices")["cpu"]["memory_bytes"].as_u64().unwrap();
    // Without the launcher's word, the ranks see that they have one host name.
    for (tasks_per_node, sharers) in [("2(x2)", 2), ("1(x4)", 1), ("4", 4), ("", 4)] {
        let spawn = |rank: usize| {
            let mut command = rank_command(&folder, "mst in.egr --cpu --partitioner range", rank);
            command.envs(
                [("SLURM_PROCID", rank), ("SLURM_NODEID", rank / sharers)]
                    .map(|(name, value)| (name, value.to_string())),
            );
            command.envs([
                ("SLURM_STEP_NUM_TASKS", "4"),
                ("SLURM_STEP_TASKS_PER_NODE", tasks_per_node),
            ]);
            command.spawn().unwrap()
        };
        let plan = summary_of(&finish((0..4).map(spawn).collect())[0])["plan"].to_string();
        let share = bytesize::ByteSize(memory / sharers as u64);
        assert!(plan.contains(&format!("each worker has {share}")), "{tasks_per_node}: {plan}");
    }
}

#[test]
fn a_rendezvous_that_cannot_work_says_why() {
    let folder = with_graph("road");
    folder.assert_fails("mst in.egr --rendezvous meet", 2, &["launcher"]);
    let alone = |rank: usize| {
        let mut command = rank_command(&folder, "mst in.egr --cpu --rendezvous-seconds 0", rank);
        command.env("RANK", rank.to_string()).env("WORLD_SIZE", "2").output().unwrap()
    };
    assert_failed(&alone(0), 1, &["rank 1 did not arrive"]);
    assert_failed(&alone(1), 1, &["rank 0 did not arrive"]);
    folder.write("meet", "notes");
    assert_failed(&alone(0), 1, &["other content"]);
    assert_eq!(folder.text("meet"), "notes");
}

mod one_process {
    mod gpu {
        use super::super::{assert_failed, finish, rank_command, summary_of, with_graph};

        #[test]
        #[ignore = "needs a GPU"]
        fn channels_take_over_if_nccl_fails_and_was_not_demanded() {
            let folder = with_graph("road");
            let run = |flags: &str| {
                let spawn = |rank: usize| {
                    let mut command = rank_command(
                        &folder,
                        &format!("mst in.egr --gpus 0 --verify {flags}"),
                        rank,
                    );
                    command
                        .env("RANK", rank.to_string())
                        .envs([("WORLD_SIZE", "2"), ("NCCL_NET", "absent")])
                        .spawn()
                        .unwrap()
                };
                finish(vec![spawn(0), spawn(1)]).swap_remove(0)
            };
            let output = run("");
            assert_eq!(summary_of(&output)["transport"], "channel");
            assert!(
                String::from_utf8_lossy(&output.stderr)
                    .contains("using the channel transport: NCCL")
            );
            assert_failed(&run("--transport nccl"), 1, &["cannot use NCCL"]);
        }

        #[test]
        #[ignore = "needs a GPU"]
        fn the_callers_context_is_restored() {
            use cudarc::driver::result::ctx::get_current;
            let (engine, graph) = (
                crate::support::Backend::Gpu.workers(2, 8 << 20),
                crate::graphs::generated("road", 300_000),
            );
            let loaded = engine.load(&graph).unwrap();
            drop(loaded.minimum_spanning_forest().unwrap());
            assert_eq!(get_current(), Ok(None));
            loaded.minimum_spanning_forest().unwrap().into_host().unwrap();
            drop(loaded);
            drop(engine);
            assert_eq!(get_current(), Ok(None));
        }

        #[test]
        #[ignore = "needs a GPU"]
        fn nccl_starts_for_one_rank() {
            let folder = with_graph("road");
            let mut job = folder.command(
                "mst in.egr --gpus 0 --transport nccl --device-memory 256KiB --verify --json",
            );
            let summary = summary_of(&job.output().unwrap());
            assert!(summary["transport"] == "nccl" && summary["verified"] == true);
        }
    }
}
