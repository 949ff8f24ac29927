//! Links our own error handling into METIS; metis_errors.c says why.

fn main() {
    println!("cargo::rerun-if-changed=metis_errors.c");
    cc::Build::new()
        .file("metis_errors.c")
        .link_lib_modifier("+whole-archive")
        .compile("metis_errors");
}
