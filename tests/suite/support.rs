//! Running the library on either back end, and the real binary in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use mst_cluster::internal::with_oldest_kernels;
use mst_cluster::{Devices, Engine, Results};
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::Value;

/// Makes a test of each function for each back end.
macro_rules! on_cpu_and_gpu {
    ($(#[$cpu_attribute:meta])? [$($test:ident),* $(,)?]) => {
        on_cpu_and_gpu!(@module cpu, Cpu, [$(#[$cpu_attribute])?], $($test),*);
        on_cpu_and_gpu!(@module gpu, Gpu, [#[ignore = "needs a GPU"]], $($test),*);
    };
    (@module $module:ident, $backend:ident, $attributes:tt, $($test:ident),*) => {
        mod $module {
            $(on_cpu_and_gpu!(@test $test, $backend, $attributes);)*
        }
    };
    (@test $test:ident, $backend:ident, [$($attribute:tt)*]) => {
        #[test]
        $($attribute)*
        fn $test() {
            super::$test(crate::support::Backend::$backend);
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backend {
    Cpu,
    Gpu,
}

impl Backend {
    pub fn engine(self) -> Engine {
        self.workers(1, u64::MAX)
    }

    /// Workers under a memory cap, all on the one GPU if there is one. An even number of them
    /// runs the kernels that a T4 gets.
    pub fn workers(self, count: usize, cap: u64) -> Engine {
        let devices = match self {
            Self::Cpu => Devices::CpuWorkers(count),
            Self::Gpu => Devices::gpus(vec![0; count]),
        };
        let builder = Engine::builder().devices(devices).memory_limit(cap);
        with_oldest_kernels(builder, count.is_multiple_of(2)).build().unwrap()
    }

    pub fn worker_flags(self, workers: usize) -> String {
        match self {
            Self::Cpu => format!("--cpu --workers {workers}"),
            Self::Gpu => format!("--gpus {}", vec!["0"; workers].join(",")),
        }
    }

    pub fn flags(self) -> &'static str {
        match self {
            Self::Cpu => "--cpu",
            Self::Gpu => "--gpus 0",
        }
    }
}

/// Runs `test` on seeded cases, the same on every run.
pub fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

/// Packed tests find the program beside themselves.
pub fn program() -> PathBuf {
    let beside = std::env::current_exe().unwrap().with_file_name("mst-cluster");
    if beside.exists() { beside } else { env!("CARGO_BIN_EXE_mst-cluster").into() }
}

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write(name, content);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn link(&self, name: &str, target: &Path) {
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn results(&self, name: &str) -> Results {
        Results::read(self.path(name)).unwrap().0
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(program());
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("MST_CLUSTER_CACHE", self.path("cache")).env("NO_PROXY", "*");
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The JSON summary of a command that must succeed.
    #[track_caller]
    pub fn summary(&self, arguments: &str) -> Value {
        summary_of(&self.run(&format!("{arguments} --json")))
    }

    /// Checks the exit status of a command that must fail, and what its message mentions.
    #[track_caller]
    pub fn assert_fails(&self, arguments: &str, status: i32, mentions: &[&str]) {
        assert_failed(&self.run(arguments), status, mentions);
    }
}

#[track_caller]
pub fn summary_of(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
pub fn assert_failed(output: &Output, status: i32, mentions: &[&str]) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(output.stdout.is_empty());
    for mention in mentions {
        assert!(message.contains(mention), "`{mention}` is not in: {message}");
    }
}
