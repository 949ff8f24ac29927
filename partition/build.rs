//! Links our own error handling and random numbers into METIS; metis_hooks.c says why.

fn main() {
    println!("cargo::rerun-if-changed=metis_hooks.c");
    cc::Build::new()
        .file("metis_hooks.c")
        .link_lib_modifier("+whole-archive")
        .compile("metis_hooks");
}
