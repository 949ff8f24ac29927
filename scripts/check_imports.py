"""Fails if Rust files import each other in a circle, or a layer imports from one above it.

A file depends on the file that defines what it names, whichever modules re-export that.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATES = ["src", "partition/src", "arrays/src", "python/src"]
# From the top. docs/architecture.md has the diagram.
LAYERS = [
    ["main"],
    ["internal"],
    ["cli"],
    ["job"],
    ["config", "stream"],
    ["io", "plot", "generate"],
    ["lib", "api"],
    ["cluster"],
    ["points"],
    ["mst", "color"],
    ["engine"],
    ["device"],
    ["model"],
    ["memory", "progress", "error", "message"],
]

Name = tuple[str, ...]
NOT_CODE = re.compile(r"""//[^\n]*|b?'(?:\\.|[^'\\])'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
USE = re.compile(r"\b(pub(?:\(\w+\))?\s+)?use\s+([^;<]+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")


def leaves(tree: str) -> Iterator[tuple[Name, str]]:
    """Each path of a `use` tree, and the name that it binds."""
    prefixes: list[Name] = [()]
    for text, end in re.findall(r"([^{},]*)([{},]|$)", tree):
        path, _, alias = text.strip().partition(" as ")
        name = (*prefixes[-1], *(part for part in path.split("::") if part))
        if end == "{":
            prefixes.append(name)
        elif path:
            name = name[:-1] if name[-1] == "self" else name
            yield name, alias or name[-1]
        if end == "}":
            prefixes.pop()


class Crate:
    def __init__(self, folder: Path) -> None:
        self.files: dict[Name, Path] = {}
        self.bound: dict[Name, dict[str, Name]] = {}
        self.named: dict[Name, list[Name]] = {}
        for file in sorted(folder.rglob("*.rs")):
            parts = file.relative_to(folder).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            code = NOT_CODE.sub("", file.read_text("utf-8")).split("#[cfg(test)]\nmod tests")[0]
            uses = [(public, leaf) for public, tree in USE.findall(code) for leaf in leaves(tree)]
            body = USE.sub("", code)
            self.files[module] = file
            self.bound[module] = {alias: name for _, (name, alias) in uses}
            # A re-export counts only where the file itself uses it.
            self.named[module] = [
                name
                for public, (name, alias) in uses
                if not public or re.search(rf"(?<!mod )\b{re.escape(alias)}\b", body)
            ] + [tuple(path.split("::")) for path in PATH.findall(body)]

    def definer(self, module: Name, name: Name) -> Name | None:
        """The module that defines `name` as `module` sees it; none for another crate's."""
        is_ours = False
        for index, part in enumerate(name):
            if part == "super" and not module:
                return None
            if part in ("crate", "super", "self"):
                module = {"crate": (), "super": module[:-1], "self": module}[part]
            elif (*module, part) in self.files and not self.hides(module, name[index:]):
                module = (*module, part)
            elif part in self.bound[module] and self.bound[module][part] != name[index:][:1]:
                target = self.bound[module][part]
                if target[0] == part and (*module, part) not in self.files:
                    return None
                return self.definer(module, target + name[index + 1 :])
            else:
                return module if is_ours else None
            is_ours = True
        return None

    def hides(self, module: Name, name: Name) -> bool:
        """Whether the name is a module's re-exported function, called as the module is."""
        return len(name) == 1 and self.bound[module].get(name[0]) == name * 2

    def imports(self) -> dict[Path, set[Path]]:
        return {
            file: {
                self.files[found]
                for name in self.named[module]
                if (found := self.definer(module, name)) not in (None, module) and found is not None
            }
            for module, file in self.files.items()
        }


def faults(root: Path) -> Iterator[str]:
    def short(file: Path) -> str:
        return str(file.relative_to(root))

    def depth(file: Path) -> int:
        top = file.relative_to(root / "src").with_suffix("").parts[0]
        return next(depth for depth, layer in enumerate(LAYERS) if top in layer)

    for crate in CRATES:
        imports = Crate(root / crate).imports()
        for file, others in imports.items() if crate == "src" else ():
            for other in sorted(other for other in others if depth(other) < depth(file)):
                yield f"{short(file)} imports {short(other)}, from a layer above it"
        while True:
            try:
                graphlib.TopologicalSorter(imports).prepare()
                break
            except graphlib.CycleError as error:
                circle = error.args[1][::-1]
                yield "a circle: " + " -> ".join(map(short, circle))
                imports[circle[0]].remove(circle[1])


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or 0)
