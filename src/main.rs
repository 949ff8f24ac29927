use std::process::ExitCode;

use mst_cluster::{HugePageAllocator, cli};

#[global_allocator]
static ALLOCATOR: HugePageAllocator = HugePageAllocator { on_failure: cli::out_of_memory };

fn main() -> ExitCode {
    cli::main(std::env::args_os()).into()
}
