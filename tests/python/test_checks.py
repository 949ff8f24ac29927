"""The checks of CI fail when they should."""

import shutil
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
import check_imports
import check_layouts


@pytest.mark.parametrize(
    ("file", "line", "mention"),
    [
        ("src/io/source.rs", "use super::read::Input;", "a circle"),
        ("src/io/url.rs", "fn f() { crate::io::download::fetch(); }", "a circle"),
        ("src/model/metric.rs", "use crate::Engine;", "a layer above"),
    ],
)
def test_an_added_circle_is_found(file, line, mention, tmp_path):
    for crate in check_imports.CRATES:
        shutil.copytree(ROOT / crate, tmp_path / crate)
    assert not list(check_imports.faults(tmp_path))
    (tmp_path / file).write_text(line + "\n" + (ROOT / file).read_text())
    assert any(file in it and mention in it for it in check_imports.faults(tmp_path))


@pytest.mark.parametrize(
    ("old", "new", "mention"),
    [
        ("    threshold_id: u32,\n", "", "Counters.summary_shift"),
        ("const BLOCK: usize = 512", "const BLOCK: usize = 256", "BLOCK"),
    ],
)
def test_a_layout_that_differs_from_the_kernels_is_found(old, new, mention):
    source = ROOT / "kernels/mst/boruvka.cu"
    changed = [text.replace(old, new) for text in check_layouts.rust_of(source)]
    with pytest.raises(SystemExit, match=f"differ on {mention}"):
        check_layouts.check(source, changed)
