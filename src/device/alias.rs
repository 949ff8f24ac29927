//! Making cudarc call the driver that is installed.
//!
//! It asks the loader for `libcuda.so`. Only development packages have that name, and it may be a
//! stub. The alias is an empty library of that name that depends on the real one. Once both are
//! loaded, cudarc gets the alias, whose symbols resolve to the real library.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::{Path, PathBuf};

use libloading::Library;

const ALIAS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aliases/libcuda.so"));

pub fn keep_loaded(path: &Path) -> Result<(), libloading::Error> {
    // SAFETY: the initialisers of NVIDIA's libraries have no conditions.
    unsafe { Library::new(path) }.map(std::mem::forget)
}

pub fn load() -> Result<(), Box<dyn std::error::Error>> {
    let mut file = MemoryFile::new(c"alias")?;
    file.0.write_all(ALIAS)?;
    Ok(keep_loaded(&file.into_path())?)
}

/// A file without a name, for a library that we write.
pub struct MemoryFile(pub File);

impl MemoryFile {
    pub fn new(label: &CStr) -> io::Result<Self> {
        // SAFETY: the label is a C string. It is a raw call because glibc 2.17 has no wrapper for it.
        let descriptor =
            unsafe { libc::syscall(libc::SYS_memfd_create, label.as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: nothing else owns the new descriptor.
        Ok(Self(unsafe { File::from_raw_fd(descriptor as i32) }))
    }

    /// The file stays open: the loader knows a library by its path, so no other may get this number.
    pub fn into_path(self) -> PathBuf {
        format!("/proc/self/fd/{}", self.0.into_raw_fd()).into()
    }
}
