//! Jobs on two and three GPUs, against the stand-ins for the driver and for NCCL.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::LazyLock;

use libloading::os::unix::{Library, RTLD_NOW};
use mst_cluster::{Devices, Engine, Transport};

use crate::stand_ins::{self, Call, Machine};
use crate::support::{Folder, assert_failed, summary_of};

fn machine(version: u32) -> Machine<'static> {
    static DRIVER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-ins");
        let of_graphs =
            ["device/arrays", "device/sort", "engine/multilevel", "mst/boruvka", "mst/filters"];
        let of_points =
            ["points/domains", "points/spanning", "points/spatial", "cluster/hierarchy"];
        stand_ins::build_driver(&folder, &[&of_graphs[..], &of_points].concat());
        folder
    });
    Machine::new(&DRIVER, version)
}

/// Finds and verifies the forest of a small graph.
fn solve(machine: &Machine, quirks: &str, flags: &str) -> Output {
    let folder = Folder::new();
    folder.summary("generate random --vertices 600 --edges 3000 -o in.egr");
    let mut job = folder.command(&format!("mst in.egr --verify --json -o out.h5 {flags}"));
    let output = machine.host(&mut job, quirks).env("NCCL_COMM_BLOCKING", "1").output().unwrap();
    assert_eq!(folder.path("out.h5").exists(), output.status.success());
    output
}

fn named<'a>(calls: &'a [Call], name: &str) -> Vec<&'a Call> {
    calls.iter().filter(|call| call.words[0] == name).collect()
}

/// Each rank starts once and ends once, and makes all its calls from one thread of its own, in the
/// context of its GPU.
#[track_caller]
fn assert_one_thread_each(calls: &[Call], gpus: &[i32]) {
    let mut threads = HashSet::new();
    for (rank, &gpu) in gpus.iter().enumerate() {
        let own = Vec::from_iter(calls.iter().filter(|call| call.words[1] == rank.to_string()));
        let names = Vec::from_iter(own.iter().map(|call| &*call.words[0]));
        let ["init", between @ .., "abort"] = &names[..] else { panic!("{names:?}") };
        assert!(!between.contains(&"init") && !between.contains(&"abort"), "{names:?}");
        assert!(own.iter().all(|call| (call.thread, call.gpu) == (own[0].thread, gpu)), "{own:?}");
        assert!(threads.insert(own[0].thread));
    }
}

#[track_caller]
fn assert_channels(output: &Output, reason: &str) {
    let (summary, notices) = (summary_of(output), String::from_utf8_lossy(&output.stderr));
    assert!(summary["transport"] == "channel" && summary["verified"] == true, "{summary}");
    let lines = Vec::from_iter(notices.lines().filter(|line| line.contains("NCCL")));
    assert!(matches!(lines[..], [line] if line.contains(reason)), "{notices}");
}

#[test]
fn every_version_is_called_from_one_lasting_thread_a_gpu() {
    for (version, gpus, plan) in [
        (21403, &[0, 1][..], ""),
        (22203, &[0, 1], "--parts 4"),
        (22203, &[2, 0, 1], ""),
        (22501, &[0, 1], "--repeat 2"),
        (22809, &[1, 0], ""),
    ] {
        let (machine, list) = (machine(version), Vec::from_iter(gpus.iter().map(i32::to_string)));
        let summary =
            summary_of(&solve(&machine, "", &format!("--gpus {} {plan}", list.join(","))));
        assert!(summary["transport"] == "nccl" && summary["verified"] == true, "{summary}");
        let calls = machine.calls();
        assert_one_thread_each(&calls, gpus);
        assert_eq!(named(&calls, "interface")[0].words[1..], ["=lo", "unset"]);
        let sizes =
            named(&calls, "send").into_iter().map(|call| call.words[2].parse::<u64>().unwrap());
        let (tests, edges): (Vec<u64>, Vec<u64>) = sizes.partition(|&bytes| bytes > 1 << 20);
        assert_eq!(tests.len(), gpus.len() * (gpus.len() - 1));
        assert!(!edges.is_empty());
    }
}

#[test]
fn an_engine_that_takes_more_gpus_starts_nccl_once() {
    let machine = machine(22501);
    let summary = summary_of(&solve(&machine, "", "--transport nccl --device-memory 80KiB"));
    assert!(summary["transport"] == "nccl" && summary["verified"] == true, "{summary}");
    assert_one_thread_each(&machine.calls(), &[0, 1, 2]);
}

#[test]
fn what_cannot_be_made_safe_gets_channels_and_one_line() {
    for (version, quirks, reason, has_started) in [
        (2708, "", "NCCL 2.7.8 cannot stop waiting", false),
        (21304, "", "NCCL 2.13.4 cannot stop waiting", false),
        (22203, "closed-pools", "NCCL 2.22.3 writes into other GPUs' buffers", false),
        (22809, "mig", "MIG slices of one card", false),
        (22501, "failing-start", "NCCL: the stand-in has failed", true),
        (22809, "garbling", "NCCL garbled a test message", true),
    ] {
        let machine = machine(version);
        assert_channels(&solve(&machine, quirks, "--gpus 0,1"), reason);
        match machine.calls() {
            calls if has_started => assert_one_thread_each(&calls, &[0, 1]),
            calls => assert!(calls.is_empty(), "{calls:?}"),
        }
        let demanded = solve(&machine, quirks, "--gpus 0,1 --transport nccl");
        assert_failed(&demanded, 1, &["cannot use NCCL", reason]);
    }
}

#[test]
fn a_failure_inside_a_collective_ends_the_job_with_advice_that_works() {
    for version in [22203, 22809] {
        let machine = machine(version);
        let output = solve(&machine, "failing-collective", "--gpus 0,1");
        assert_failed(&output, 1, &["worker 1", "the stand-in has failed", "--transport channel"]);
        assert_one_thread_each(&machine.calls(), &[0, 1]);
        let output = solve(&machine, "failing-collective", "--gpus 0,1 --transport channel");
        assert_eq!(summary_of(&output)["verified"], true);
        assert!(machine.calls().is_empty());
    }
}

#[test]
fn the_plan_leaves_nccl_its_memory_and_gives_each_mig_slice_its_own() {
    let machine = machine(22809);
    // A GPU has 2 GiB, of which 256 MiB are left to the driver. NCCL takes 600 MiB.
    for (quirks, flags, memory) in [
        ("", "--gpus 0,1", "928.0 MiB"),
        ("", "--gpus 0,1 --device-memory 1MiB", "1.0 MiB"),
        ("", "--gpus 0,0", "896.0 MiB"),
        ("mig", "--gpus 0,1", "1.8 GiB"),
    ] {
        let plan = summary_of(&solve(&machine, quirks, flags))["plan"].to_string();
        assert!(plan.contains(&format!("each worker has {memory}")), "{flags}: {plan}");
    }
}

#[test]
fn pythons_nccl_comes_before_the_systems_unless_it_is_too_old() {
    let (machine, folder) = (machine(22203), Folder::new());
    for (in_python, chosen) in [(22809, "2.28.9"), (21304, "2.22.3")] {
        machine.install_nccl("venv/lib/python3.12/site-packages/nvidia/nccl/lib", in_python);
        let mut command = folder.command("devices --json");
        machine.host(&mut command, "").env("VIRTUAL_ENV", machine.root.path().join("venv"));
        assert_eq!(summary_of(&command.output().unwrap())["nccl"]["version"], chosen);
    }
}

#[test]
fn a_file_that_is_no_library_is_refused() {
    let machine = machine(22809);
    let library = machine.root.path().join("lib/libnccl.so.2");
    let whole = std::fs::read(&library).unwrap();
    for content in [&b"text"[..], &whole[..whole.len() / 2]] {
        std::fs::write(&library, content).unwrap();
        let mut command = Folder::new().command("devices --json");
        machine.host(command.current_dir("/"), "").env("MST_CLUSTER_NCCL", &library);
        let why = summary_of(&command.output().unwrap())["why_no_nccl"].to_string();
        assert!(why.contains("not a whole 64-bit shared library"), "{why}");
    }
}

fn forest_on(engine: &Engine) -> mst_cluster::Result<Transport> {
    let graph = crate::graphs::generated("random", 300);
    let forest = engine.load(&graph)?.minimum_spanning_forest()?.into_host()?;
    crate::graphs::assert_is_kruskals(&graph, forest);
    Ok(engine.take_statistics()?.transport)
}

#[test]
fn a_library_starts_nccl_once_and_leaves_the_programs_own_nccl_alone() {
    if !stand_ins::is_inside() {
        let machine = machine(22501);
        machine.rerun_this_test("");
        let calls = machine.calls();
        assert_one_thread_each(&calls, &[0, 1]);
        let interfaces = named(&calls, "interface").into_iter().map(|it| it.words[1..].join(" "));
        return assert_eq!(Vec::from_iter(interfaces), ["=lo unset", "any unset"]);
    }
    // The engine is made, used and dropped by threads that then end.
    let build = || Engine::builder().devices(Devices::gpus([0, 1])).build().unwrap();
    let mut engine = std::thread::spawn(build).join().unwrap();
    for _ in 0..2 {
        let solve = move || (forest_on(&engine).unwrap(), engine);
        let transport;
        (transport, engine) = std::thread::spawn(solve).join().unwrap();
        assert_eq!(transport, Transport::Nccl);
    }
    drop(engine);
    // SAFETY: the stand-in has no initialisers, and the function fills in 128 bytes.
    unsafe {
        assert!(Library::open(Some("libnccl.so.2"), RTLD_NOW | libc::RTLD_NOLOAD).is_err());
        let own = Library::new("libnccl.so.2").unwrap();
        own.get::<unsafe extern "C" fn(*mut [u64; 16])>("ncclGetUniqueId").unwrap()(&mut [0; _]);
    }
}

#[test]
fn an_engine_whose_nccl_has_failed_goes_on_over_channels() {
    if !stand_ins::is_inside() {
        let machine = machine(22203);
        machine.rerun_this_test("failing-collective");
        return assert_one_thread_each(&machine.calls(), &[0, 1]);
    }
    let engine = Engine::builder().devices(Devices::gpus([0, 1])).build().unwrap();
    assert!(forest_on(&engine).unwrap_err().to_string().contains("the stand-in has failed"));
    assert_eq!(forest_on(&engine).unwrap(), Transport::Channel);
}

#[test]
fn domains_of_points_on_two_gpus_give_the_answer_of_the_cpu() {
    let (machine, folder) = (machine(22703), Folder::new());
    folder.summary("generate uniform --points 500 --dimensions 2 -o in.npy");
    for job in [
        "knn -k 3 -o {}.h5",
        "cluster --min-cluster-size 4 -o {}.h5",
        "cluster --method dbscan --epsilon 0.04 --min-samples 4 -o {}.csv",
        "pairs --radius 0.03 -o {}.csv",
    ] {
        folder.summary(&format!("{} in.npy --cpu", job.replace("{}", "cpu")));
        let flags = "in.npy --json --gpus 0,1 --device-memory 40KiB";
        let mut split = folder.command(&format!("{} {flags}", job.replace("{}", "gpus")));
        let summary = summary_of(&machine.host(&mut split, "").output().unwrap());
        assert!(summary["parts"].as_u64() > Some(2) && summary["transport"] == "nccl", "{job}");
        assert!(!named(&machine.calls(), "send").is_empty(), "{job}");
        match job.ends_with(".h5") {
            true => assert!(folder.results("gpus.h5") == folder.results("cpu.h5"), "{job}"),
            false => assert_eq!(folder.text("gpus.csv"), folder.text("cpu.csv"), "{job}"),
        }
    }
}
