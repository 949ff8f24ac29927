"""The checks of CI fail when they should."""

import shutil
import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
import check_imports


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
