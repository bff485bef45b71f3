"""The package works once installed, away from its checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.support.build import SENTIMENT, voted

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


def wheel(folder):
    uv("build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(
    "source", [wheel, pytest.param(lambda _: f"git+{ROOT.as_uri()}", id="git", marks=pytest.mark.soak)]
)
def test_it_installs_and_runs_with_its_declared_dependencies_alone(source, tmp_path):
    uv("venv", "--python", sys.executable, "environment")
    uv(
        "pip",
        "install",
        "--python",
        "environment",
        "--constraints",
        ROOT / "constraints.txt",
        source(tmp_path),
    )
    (tmp_path / "export.json").write_text(json.dumps([voted(1, "good", "good", "bad")]))
    (tmp_path / "config.xml").write_text(SENTIMENT)
    arguments = [
        "export.json",
        "--config",
        "config.xml",
        "--out",
        "consensus.json",
        "--report",
        "report.html",
    ]
    subprocess.run([Path("environment/bin/ls-consensus"), "aggregate", *arguments], check=True)
    assert '"good"' in (tmp_path / "consensus.json").read_text()

    (installed,) = tmp_path.glob("environment/lib/*/site-packages/ls_consensus")
    shipped = {path.relative_to(installed) for path in installed.rglob("*")}
    checkout = ROOT / "plugin/ls_consensus"
    assert {path.relative_to(checkout) for path in checkout.rglob("*.*") if path.suffix != ".pyc"} <= shipped
