#!/usr/bin/env python3
"""Compile each kernels/*/NAME.cu to kernels/ptx/NAME.ptx, with NVRTC from PyPI. Needs no GPU.

NVRTC is pinned to CUDA 12.0: later ones emit PTX that CUDA 12.0 drivers reject.
"""

import argparse
import ctypes
import sys
import sysconfig
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[1] / "kernels"
NVIDIA = Path(sysconfig.get_path("purelib")) / "nvidia"
# Every kernel runs on a T4. These also have builds with newer instructions, such as NAME_80.ptx.
OLDEST_TARGET = "75"
NEWER_TARGETS = {"sketches": ["80", "90a"], "tiles": ["80"]}
HEADER_PACKAGES = ("cuda_runtime", "cuda_nvcc", "cuda_cccl")


def compile_ptx(source: Path, target: str) -> bytes:
    ctypes.CDLL(str(NVIDIA / "cuda_nvrtc/lib/libnvrtc-builtins.so.12.0"))
    nvrtc = ctypes.CDLL(str(NVIDIA / "cuda_nvrtc/lib/libnvrtc.so.12"))
    program = ctypes.c_void_p()
    code = source.read_bytes()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), code, source.name.encode(), 0, None, None)
    includes = [KERNELS, *(NVIDIA / package / "include" for package in HEADER_PACKAGES)]
    options = [
        f"-arch=compute_{target}",
        "-std=c++17",
        "-default-device",
        *(f"-I{path}" for path in includes),
    ]
    encoded = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
    status = nvrtc.nvrtcCompileProgram(program, len(options), encoded)

    def output(name: str) -> bytes:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{name}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{name}")(program, text)
        return text.value

    log = output("ProgramLog").decode().strip()
    if status != 0 or log:
        sys.exit(f"{source}:\n{log}")
    return output("PTX")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the committed PTX differs")
    check = parser.parse_args().check
    for source in sorted(KERNELS.glob("*/*.cu")):
        builds = {source.stem: OLDEST_TARGET}
        builds |= {f"{source.stem}_{it}": it for it in NEWER_TARGETS.get(source.stem, [])}
        for name, target in builds.items():
            path, ptx = KERNELS / "ptx" / f"{name}.ptx", compile_ptx(source, target)
            if path.exists() and path.read_bytes() == ptx:
                continue
            if check:
                sys.exit(f"{path} is not what {source.name} produces; run scripts/build_ptx.py")
            path.write_bytes(ptx)


if __name__ == "__main__":
    main()
