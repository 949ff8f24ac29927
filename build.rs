//! Builds the library that lets cudarc find `libnccl.so.2`; src/device/nccl.rs says how.

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let link = |name: &str, needed: &[&str]| {
        let status = cc::Build::new()
            .get_compiler()
            .to_command()
            .current_dir(&out)
            .args(["-shared", "-nostdlib", "-Wl,--no-as-needed", "-Wl,-z,noexecstack"])
            .args([&format!("-Wl,-soname,{name}"), "-o", name])
            .args(needed)
            .args(["-x", "c", "/dev/null"])
            .status();
        assert!(status.is_ok_and(|status| status.success()), "the C compiler cannot link {name}");
    };
    link("libnccl.so.2", &[]);
    link("libnccl.so", &["libnccl.so.2"]);
}
