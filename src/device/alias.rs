//! Making cudarc call the library that we chose.
//!
//! It asks the loader for `libcuda.so` and `libnccl.so`. Only development packages have those names,
//! and the first may be a stub. An alias is an empty library of such a name that depends on the real
//! one. Once both are loaded, cudarc gets the alias, whose symbols resolve to the real library.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;

use libloading::Library;

pub const CUDA: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aliases/libcuda.so"));
pub const NCCL: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/aliases/libnccl.so"));

pub fn keep_loaded(path: &Path) -> Result<(), libloading::Error> {
    // SAFETY: the initialisers of NVIDIA's libraries have no conditions.
    unsafe { Library::new(path) }.map(std::mem::forget)
}

pub fn load(alias: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let name = c"alias".as_ptr();
    // SAFETY: the name is a C string. It is a raw call because glibc 2.17 has no wrapper for it.
    let descriptor = unsafe { libc::syscall(libc::SYS_memfd_create, name, libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(std::io::Error::last_os_error().into());
    }
    // SAFETY: nothing else owns the new descriptor.
    let mut file = unsafe { File::from_raw_fd(descriptor.try_into()?) };
    file.write_all(alias)?;
    keep_loaded(Path::new(&format!("/proc/self/fd/{}", file.as_raw_fd())))?;
    // The loader knows a library by its path, so the next alias must not get this number.
    std::mem::forget(file);
    Ok(())
}
