//! Finding the NCCL library and making it the one that cudarc calls.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::alias::{self, keep_loaded};

const FILE: &str = "libnccl.so.2";
const IN_WHEEL: &str = "nvidia/nccl/lib/libnccl.so.2";
const PATH_VARIABLE: &str = "MST_CLUSTER_NCCL";

#[derive(Debug, serde::Serialize)]
pub struct Nccl {
    pub library: PathBuf,
    pub version: String,
}

/// Loads NCCL once, or says why it cannot. No NCCL call may precede this.
pub fn load() -> Result<&'static Nccl, &'static str> {
    static LOADED: OnceLock<Result<Nccl, String>> = OnceLock::new();
    LOADED.get_or_init(find_and_load).as_ref().map_err(String::as_str)
}

fn find_and_load() -> Result<Nccl, String> {
    let library = match std::env::var_os(PATH_VARIABLE).map(PathBuf::from) {
        Some(path) => keep_loaded(&path)
            .map(|()| path.clone())
            .map_err(|_| format!("{} ({PATH_VARIABLE}) cannot be loaded", path.display()))?,
        None => std::iter::once(PathBuf::from(FILE))
            .chain(wheel_libraries())
            .find(|path| keep_loaded(path).is_ok())
            .ok_or(format!(
                "{FILE} is neither on the library path nor in a Python environment; \
                 `pip install nvidia-nccl-cu12`, or set {PATH_VARIABLE} to the file"
            ))?,
    };
    alias::load(alias::NCCL)
        .map_err(|error| format!("{} cannot be used: {error}", library.display()))?;
    let code = cudarc::nccl::result::get_nccl_version().map_err(|error| format!("{error:?}"))?;
    let version = format!("{}.{}.{}", code / 10_000, code / 100 % 100, code % 100);
    Ok(Nccl { library, version })
}

/// Where pip would have put the library, in the environments that this process can see.
fn wheel_libraries() -> impl Iterator<Item = PathBuf> {
    let paths = |variable| {
        let value: OsString = std::env::var_os(variable).unwrap_or_default();
        std::env::split_paths(&value).filter(|path| path.is_absolute()).collect::<Vec<_>>()
    };
    let beside_program = std::env::current_exe().ok().and_then(|path| Some(path.parent()?.into()));
    let bin_folders = beside_program.into_iter().chain(paths("PATH"));
    let prefixes = (paths("VIRTUAL_ENV").into_iter().chain(paths("CONDA_PREFIX")))
        .chain(bin_folders.filter_map(|bin: PathBuf| Some(bin.parent()?.into())))
        .chain(std::env::home_dir().map(|home| home.join(".local")));
    let site_folders = prefixes
        .flat_map(|prefix| fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with("python3"))
        .flat_map(|python| ["site-packages", "dist-packages"].map(|site| python.path().join(site)));
    paths("PYTHONPATH").into_iter().chain(site_folders).map(|site| site.join(IN_WHEEL))
}
