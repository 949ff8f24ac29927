//! The `devices` command.

use bytesize::ByteSize;
use serde_json::json;

use super::report::Report;
use crate::device::{self, GpuInfo, nccl};
use crate::{Result, memory};

pub fn report() -> Report {
    let (threads, memory) = (rayon::current_num_threads(), memory::host_limit());
    let cpu = json!({ "threads": threads, "memory_bytes": memory });
    let json = json!({ "cpu": cpu, "driver": null, "gpus": [], "nccl": null });
    let mut report = Report { text: String::new(), json };
    report.add_row("cpu", format_args!("{threads} threads, {}", ByteSize(memory)));

    if let Ok((major, minor)) = device::driver_version() {
        report.add_row("driver", format_args!("supports CUDA {major}.{minor}"));
        report.json["driver"] = json!(format!("{major}.{minor}"));
    }
    match device::gpu_count()
        .and_then(|count| (0..count).map(GpuInfo::query).collect::<Result<Vec<_>>>())
    {
        Ok(gpus) => {
            for gpu in &gpus {
                let (name, (major, minor)) = (&gpu.name, gpu.compute_capability);
                let free = gpu.free_bytes().map(|free| format!(" ({} free)", ByteSize(free)));
                let (memory, free) = (ByteSize(gpu.memory_bytes), free.unwrap_or_default());
                let usable = format!("{name}, {memory}{free}, compute {major}.{minor}");
                let line = gpu.ensure_supported().map_or_else(|why| why.to_string(), |()| usable);
                report.add_row(&format!("gpu {}", gpu.ordinal), line);
            }
            report.json["gpus"] = json!(gpus);
        }
        Err(why) => {
            report.add_row("gpu", format_args!("none: {why}"));
            report.json["why_no_gpu"] = json!(why.to_string());
        }
    }
    match nccl::load(nccl::Network::Any) {
        Ok(nccl) => {
            report.add_row("nccl", format_args!("{} ({})", nccl.version, nccl.path.display()));
            report.json["nccl"] = json!({ "version": nccl.version.to_string(), "library": nccl.path.to_string_lossy() });
        }
        Err(why) => {
            report.add_row("nccl", format_args!("none: {why}"));
            report.json["why_no_nccl"] = json!(why);
        }
    }
    report
}
