//! Finding NCCL's file without loading it: a library that has been loaded keeps its name for good.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

const FILE: &str = "libnccl.so.2";
const IN_WHEEL: &str = "nvidia/nccl/lib/libnccl.so.2";
const PATH_VARIABLE: &str = "MST_CLUSTER_NCCL";
const SITE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

/// The files to try, the best first. Python's come before the system's, which is often older.
pub fn candidates() -> Result<Vec<PathBuf>, String> {
    if let Some(path) = env::var_os(PATH_VARIABLE) {
        let path = std::path::absolute(&path).unwrap_or(path.into());
        let absent = format!("{} ({PATH_VARIABLE}) cannot be loaded", path.display());
        return path.is_file().then_some(vec![path]).ok_or(absent);
    }
    let mapped = mapped_files();
    let in_use = mapped.iter().filter(|path| is_nccl(path)).cloned();
    let in_python = site_folders(&mapped).map(|site| site.join(IN_WHEEL));
    let in_conda = folders_in("CONDA_PREFIX").map(|prefix| prefix.join("lib").join(FILE));
    let all = in_use.chain(in_python).chain(in_conda).chain(system_libraries());
    let mut seen = HashSet::new();
    let found =
        Vec::from_iter(all.filter(|path| path.canonicalize().is_ok_and(|it| seen.insert(it))));
    (!found.is_empty()).then_some(found).ok_or(format!(
        "{FILE} is neither in a Python environment nor on the library path; \
         `pip install nvidia-nccl-cu12`, or set {PATH_VARIABLE} to the file"
    ))
}

fn is_nccl(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(FILE.as_bytes()))
}

fn folders_in(variable: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let value = env::var_os(variable).unwrap_or_default();
    Vec::from_iter(env::split_paths(&value).filter(|path| path.is_absolute())).into_iter()
}

/// The absolute paths that end the records of a file.
fn paths_in(file: &str, separator: u8) -> Vec<PathBuf> {
    let bytes = fs::read(file).unwrap_or_default();
    let path = |record: &[u8]| {
        let start = record.iter().position(|&byte| byte == b'/')?;
        Some(PathBuf::from(OsStr::from_bytes(&record[start..])))
    };
    bytes.split(|&byte| byte == separator).filter_map(path).collect()
}

fn mapped_files() -> Vec<PathBuf> {
    let mut files = paths_in("/proc/self/maps", b'\n');
    files.dedup();
    files
}

/// Where pip installs: for the Python that has loaded its modules into this process, and then for
/// the environments that this process can see.
fn site_folders(mapped: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let is_site = |folder: &&Path| SITE_FOLDERS.iter().any(|name| folder.ends_with(name));
    let running =
        mapped.iter().filter_map(move |file| Some(file.ancestors().find(is_site)?.into()));
    let beside_program = env::current_exe().ok().and_then(|path| Some(path.parent()?.into()));
    let bin_folders = beside_program.into_iter().chain(folders_in("PATH"));
    let prefixes = (folders_in("VIRTUAL_ENV").chain(folders_in("CONDA_PREFIX")))
        .chain(bin_folders.filter_map(|bin: PathBuf| Some(bin.parent()?.into())))
        .chain(env::home_dir().map(|home| home.join(".local")));
    let installed = prefixes
        .flat_map(|prefix| fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("python3"))
        .flat_map(|python| SITE_FOLDERS.map(|site| python.path().join(site)));
    running.chain(folders_in("PYTHONPATH")).chain(installed)
}

/// Where the dynamic loader would look.
fn system_libraries() -> impl Iterator<Item = PathBuf> {
    let cached = paths_in("/etc/ld.so.cache", 0).into_iter().filter(|path| is_nccl(path));
    let architecture = format!("/usr/lib/{}-linux-gnu", env::consts::ARCH);
    let standard = [&architecture, "/usr/lib64", "/usr/lib"].map(|it| Path::new(it).join(FILE));
    folders_in("LD_LIBRARY_PATH").map(|folder| folder.join(FILE)).chain(cached).chain(standard)
}
