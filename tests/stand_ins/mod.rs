//! Stand-ins for NVIDIA's driver and for NCCL, so that a machine without a GPU can run jobs on
//! several. They are built from the files beside this one, and log what is done with them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;

/// One line of the log.
#[derive(Debug)]
pub struct Call {
    pub thread: u64,
    /// Of the thread's context, or -1.
    pub gpu: i32,
    pub words: Vec<String>,
}

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn compile(compiler: &str, file: &str, library: &Path, flags: impl IntoIterator<Item = String>) {
    fs::create_dir_all(library.parent().unwrap()).unwrap();
    let output = Command::new(compiler)
        .args(["-shared", "-fPIC", "-pthread", "-w", "-o"])
        .args([library, &source("tests/stand_ins").join(file)])
        .args(["tests/stand_ins", "kernels"].map(|it| format!("-I{}", source(it).display())))
        .arg(format!("-Wl,--no-as-needed,-soname,{}", library.file_name().unwrap().display()))
        .args(flags)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// Builds libcuda.so.1 in `folder`, with the kernels of these files of kernels/.
pub fn build_driver(folder: &Path, modules: &[&str]) {
    let modules = modules.iter().map(|it| source(&format!("kernels/{it}.cu")));
    let build_module = |module: PathBuf| {
        let name = module.file_stem().unwrap().display();
        let ptx = fs::read_to_string(source(&format!("kernels/ptx/{name}.ptx"))).unwrap();
        let kernels = ptx.split(".entry ").skip(1).map(|rest| rest.split('(').next().unwrap());
        let launchers = String::from_iter(kernels.map(|kernel| format!("LAUNCHER({kernel})")));
        let library = folder.join(format!("lib{name}.so"));
        let definitions = [format!("-DMODULE={module:?}"), format!("-DKERNELS={launchers}")];
        let flags = ["-std=c++17", "-fvisibility=hidden"].map(String::from);
        compile("c++", "kernels.cpp", &library, definitions.into_iter().chain(flags));
        library.display().to_string()
    };
    let flags = modules.map(build_module).chain(["-ldl".into()]);
    compile("cc", "driver.c", &folder.join("libcuda.so.1"), flags);
}

/// A machine with the driver of a folder, whose NCCL and log are its own.
pub struct Machine<'a> {
    driver: &'a Path,
    pub root: TempDir,
}

impl<'a> Machine<'a> {
    /// Its library path has the NCCL whose version has this code, such as 22203.
    pub fn new(driver: &'a Path, version: u32) -> Self {
        let machine = Self { driver, root: tempfile::tempdir().unwrap() };
        machine.install_nccl("lib", version);
        machine
    }

    pub fn install_nccl(&self, folder: &str, version: u32) {
        let library = self.root.path().join(folder).join("libnccl.so.2");
        let driver = self.driver.join("libcuda.so.1").display().to_string();
        compile("cc", "nccl.c", &library, [format!("-DVERSION={version}"), driver]);
    }

    /// Makes a command run on this machine, where it finds nothing of the real one's Python.
    pub fn host<'c>(&self, command: &'c mut Command, quirks: &str) -> &'c mut Command {
        let root = self.root.path();
        let _ = fs::remove_file(root.join("log"));
        (command.env_clear().env("HOME", root))
            .env("LD_LIBRARY_PATH", env::join_paths([self.driver, &root.join("lib")]).unwrap())
            .env("STAND_IN_LOG", root.join("log"))
            .env("STAND_IN_QUIRKS", quirks)
    }

    /// Runs the calling test again as a process on this machine, where [`is_inside`] holds.
    #[track_caller]
    pub fn rerun_this_test(&self, quirks: &str) {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
        let output = self.host(&mut command, quirks).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && text.contains("1 passed"), "{text}");
    }

    /// The latest command's calls, among which there must be no fault.
    #[track_caller]
    pub fn calls(&self) -> Vec<Call> {
        let log = fs::read_to_string(self.root.path().join("log")).unwrap_or_default();
        assert!(!log.contains("FAULT"), "{log}");
        let parse = |line: &str| {
            let mut words = line.split(' ').map(String::from);
            let (thread, gpu) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            Some(Call { thread, gpu, words: words.collect() })
        };
        log.lines().map(|line| parse(line).unwrap()).collect()
    }
}

pub fn is_inside() -> bool {
    env::var_os("STAND_IN_LOG").is_some()
}
