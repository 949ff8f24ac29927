use std::process::ExitCode;

use mst_cluster::{HugePageAllocator, internal};

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: internal::out_of_memory };

fn main() -> ExitCode {
    internal::main(std::env::args_os()).into()
}
