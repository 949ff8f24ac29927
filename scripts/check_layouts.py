"""Fails if Rust and a kernel disagree on a struct or a constant that both have under one name.

The Rust definitions become assertions, which NVRTC compiles with the kernel. It needs no GPU.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from build_ptx import KERNELS, OLDEST_TARGET, compile_ptx

ROOT = KERNELS.parent
# The CPU back ends and the verifiers choose their own constants.
UNSHARED = re.compile(r"cpu|verify")
EVERYWHERE = [ROOT / "src/device/edges.rs"]
STRUCT = re.compile(r"#\[repr\(C\)\]\s*(?:pub )?struct (\w+) \{(.*?)\}", re.DOTALL)
ENUM = re.compile(r"#\[repr\(u32\)\]\s*(?:pub )?enum \w+ \{(.*?)\}", re.DOTALL)
CONSTANT = re.compile(r"^(?:pub )?const (\w+): (?:u32|u64|usize|f64) = ([^;]+);", re.MULTILINE)
SPELLINGS = {"u16": "unsigned short", "i32": "int", "f32": "float", "f64": "double"}


def with_includes(source: Path) -> str:
    text = source.read_text("utf-8")
    included = re.findall(r'#include "(.+)"', text)
    return text + "".join(with_includes(KERNELS / name) for name in included)


def declaration(name: str, kind: str) -> str:
    if array := re.fullmatch(r"\[(.+); (\w+)\]", kind):
        return declaration(f"{name}[{array[2]}]", array[1])
    return f"{'void*' if kind.startswith('Pointer<') else SPELLINGS.get(kind, kind)} {name};"


def assertions(rust: str, kernel: str) -> Iterator[str]:
    def same(ours: str, theirs: str, name: str) -> str:
        return f'static_assert({ours} == {theirs}, "Rust and CUDA differ on {name}");'

    for name, body in STRUCT.findall(rust):
        if not re.search(rf"^struct (?:__align__\(\d+\) )?{name} ", kernel, re.MULTILINE):
            continue
        fields = re.findall(r"(\w+): (.+),", body)
        yield f"struct Rust{name} {{ {' '.join(declaration(*field) for field in fields)} }};"
        yield same(f"sizeof(Rust{name})", f"sizeof({name})", f"the size of {name}")
        for field in (field for field, _ in fields if field != "unused"):
            for fact in ("__INTADDR__(&(({})0)->{})", "sizeof((({})0)->{})"):
                ours, theirs = (fact.format(f"{it}*", field) for it in (f"Rust{name}", name))
                yield same(ours, theirs, f"{name}.{field}")

    values = CONSTANT.findall(rust)
    for body in ENUM.findall(rust):
        values += [(it.upper(), str(n)) for n, it in enumerate(re.findall(r"(\w+),", body))]
    for name, value in values:
        if re.search(rf"^constexpr \w+ {name} =|^enum .*\b{name}\b", kernel, re.MULTILINE):
            yield same(name, re.sub(r"(u32|u64)::MAX", r"~\1(0)", f"({value})"), name)


def check(source: Path, rust: list[str]) -> int:
    """Returns the number of assertions."""
    code = (re.sub(r"//.*", "", text) for text in rust)
    lines = [line for text in code for line in assertions(text, with_includes(source))]
    compile_ptx(source, OLDEST_TARGET, appended="\n".join(lines))
    return len(lines)


def rust_of(source: Path) -> list[str]:
    """kernels/NAME goes with src/NAME."""
    folder = ROOT / "src" / source.parent.name
    files = (it for it in folder.rglob("*.rs") if not UNSHARED.search(str(it.relative_to(folder))))
    return [file.read_text("utf-8") for file in sorted({*files, *EVERYWHERE})]


if __name__ == "__main__":
    for source in sorted(KERNELS.glob("*/*.cu")):
        assert check(source, rust_of(source)), f"{source} shares nothing with Rust"
