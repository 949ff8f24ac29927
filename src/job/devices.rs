//! From the device flags to open devices.

use super::{DeviceSettings, Gpus};
use crate::device::{self, Budget, Device, Gpu, Module};
use crate::progress::Progress;
use crate::{Error, Result, memory};

pub fn open(
    settings: &DeviceSettings,
    modules: &[Module],
    progress: &dyn Progress,
) -> Result<Device> {
    let cap = settings.device_memory.map(|bytes| bytes.0);
    let cpu = || Device::Cpu(Budget::new(cap.unwrap_or_else(memory::host_limit)));
    let gpu = |ordinal| {
        let gpu = Gpu::open(ordinal, cap, 1)?;
        modules.iter().try_for_each(|&module| gpu.load(module).map(drop))?;
        Ok(Device::Gpu(gpu))
    };
    match &settings.gpus {
        Some(_) if settings.cpu => Err(Error::Usage("choose `gpus` or `cpu`, not both".into())),
        None if settings.cpu => Ok(cpu()),
        Some(Gpus::These(ordinals)) if ordinals.len() == 1 => gpu(ordinals[0]),
        Some(Gpus::All) if device::gpu_count()? == 1 => gpu(0),
        Some(_) => Err(Error::Usage("name one GPU".into())),
        None => gpu(0).or_else(|why: Error| {
            progress.notice(&format!("using the CPU: {why}"));
            Ok(cpu())
        }),
    }
}
