//! Signals, limits and files that change: each ends in a clear error, and leaves nothing behind.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use mst_cluster::internal::{self, Settings};
use mst_cluster::{Amount, Devices, Engine, Points, Progress};

use crate::results::SMALL;
use crate::support::{Folder, assert_failed};

#[test]
fn a_signal_stops_the_command() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let folder = Folder::with("in.gr", SMALL);
        let mut command = folder.command("mst in.gr --cpu --parts 2 --repeat 4000000000 -o out.h5");
        // SAFETY: signal may be called between fork and exec.
        unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGHUP, libc::SIG_DFL))) };
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(child.stderr.as_mut().unwrap(), &mut [0; 5]).unwrap();
        // SAFETY: the process is our child, and has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_failed(&child.wait_with_output().unwrap(), 1, &["interrupted"]);
        assert_eq!(folder.names(), ["in.gr"]);
    }
}

#[test]
fn a_cap_that_cannot_serve_is_refused_before_the_input_is_opened() {
    for command in ["mst", "color", "knn -k 1", "cluster"] {
        Folder::new().assert_fails(
            &format!("{command} absent --device-memory 2"),
            1,
            &["--device-memory"],
        );
    }
}

#[test]
fn running_out_of_memory_is_an_error() {
    let folder = Folder::with("in.gr", "p sp 40000000 1\na 1 2 3\n");
    folder.write("less.gr", "p sp 15000000 1\na 1 2 3\n");
    for arguments in [
        "color in.gr",
        "color in.gr --effort best --parts 9",
        "cluster less.gr --clusters 14999999",
    ] {
        let mut command = folder.command(&format!("{arguments} --cpu --threads 2 -o out.h5"));
        let limit = libc::rlimit { rlim_cur: 1 << 30, rlim_max: 1 << 30 };
        // SAFETY: setrlimit may be called between fork and exec.
        unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_AS, &limit))) };
        assert_failed(&command.output().unwrap(), 1, &["error: ", "memory"]);
    }
    assert_eq!(folder.names(), ["in.gr", "less.gr"]);
}

#[test]
fn the_next_run_removes_what_a_killed_one_left_and_not_a_living_ones() {
    let folder = Folder::with("in.gr", SMALL);
    folder.write(".mst-cluster-killed.partial", "x");
    let living = File::create(folder.path(".mst-cluster-living.partial")).unwrap();
    living.lock().unwrap();
    folder.summary("mst in.gr --cpu -o out.h5");
    assert_eq!(folder.names(), [".mst-cluster-living.partial", "in.gr", "out.h5"]);
}

/// Changes the file when its reading begins.
struct Meddler(Mutex<Option<File>>, fn(&File));

impl Progress for Meddler {
    fn begin(&self, step: &str, _: Amount) {
        if let Some(file) = self.0.lock().unwrap().take_if(|_| step == "Reading") {
            self.1(&file);
        }
    }
}

/// Each search's total, and how much of it was reported.
#[derive(Default)]
struct Searches(Mutex<Vec<[u64; 2]>>);

impl Progress for Searches {
    fn begin(&self, step: &str, total: Amount) {
        if let ("Searching", Amount::Items(total)) = (step, total) {
            self.0.lock().unwrap().push([total, 0]);
        }
    }

    fn advance(&self, done: u64) {
        self.0.lock().unwrap().last_mut().unwrap()[1] += done;
    }
}

#[test]
fn a_search_reports_all_of_its_work() {
    for dimensions in [3, 40] {
        let values =
            (0..3000 * dimensions as u64).map(|at| (mst_cluster_arrays::mix(at) % 1000) as f32);
        let points = Points::new(Vec::from_iter(values), dimensions, None).unwrap();
        let searches = Arc::new(Searches::default());
        let engine = Engine::builder()
            .devices(Devices::CpuWorkers(1))
            .progress(searches.clone())
            .build()
            .unwrap();
        engine.load(&points).unwrap().nearest_neighbours(5).unwrap();
        let searches = searches.0.lock().unwrap();
        assert!(!searches.is_empty() && searches.iter().all(|[total, done]| total == done));
    }
}

#[test]
fn a_file_that_changes_while_it_is_read_is_an_error() {
    let changes: [fn(&File); 3] = [
        |file| file.set_len(100).unwrap(),
        |file| file.write_all_at(b"9", 4).unwrap(),
        |file| file.write_all_at(b"7 8 9\n", 6_000_000).unwrap(),
    ];
    for change in changes {
        let folder = Folder::with("in.txt", "1 2 3\n".repeat(1_000_000));
        let file = File::options().write(true).open(folder.path("in.txt")).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        folder.write("job.toml", "[input]\npath = 'in.txt'\n[mst]\n[devices]\ncpu = true\n");
        let settings = Settings::read(&folder.path("job.toml"), Default::default()).unwrap();
        let error =
            internal::run(&settings, Arc::new(Meddler(Some(file).into(), change))).unwrap_err();
        assert!(error.to_string().contains("changed while it was read"), "{error}");
    }
}
