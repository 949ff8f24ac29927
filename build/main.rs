//! Compiles the steps for the CPU, writes their Rust bindings, and builds the libraries of
//! src/device/alias.rs.

mod bindings;
mod headers;

use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    let mut steps = cc::Build::new();
    // CFLAGS would do the same, but would also build every C library anew.
    println!("cargo::rerun-if-env-changed=MST_CLUSTER_ASAN");
    if std::env::var_os("MST_CLUSTER_ASAN").is_some() {
        steps.flag("-fsanitize=address").debug(true);
        println!("cargo::rustc-link-lib=asan");
    }
    steps
        .include("kernels")
        .file("kernels/cpu_steps.c")
        .flag_if_supported("-mpopcnt")
        .flags(["-ffp-contract=off", "-fno-math-errno"])
        .opt_level(3)
        .compile("mst_cluster_steps");

    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    bindings::write(&headers::Headers::read(), &out);

    // In a folder of their own, since `cargo run` puts this one on the library path.
    let out = out.join("aliases");
    std::fs::create_dir_all(&out).expect("the build folder is writable");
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
    link("libcuda.so.1", &[]);
    link("libcuda.so", &["libcuda.so.1"]);
}
