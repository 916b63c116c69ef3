"""Each way to install, outside the checkout. Dependencies come from this environment."""

import os
import re
import subprocess
import sys

import pytest
import yaml
from kubernetes_validate import validate

from samesay_server.settings import Settings
from support.servers import ROOT, SAMPLE

NO_TORCH = "import sys; sys.modules.update(torch=None, transformers=None)\n"


def run(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


@pytest.mark.slow
def test_the_sdist_builds_a_wheel_that_runs_offline_from_bundles_with_no_torch(tmp_path, tiny):
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT)
    site, options = (
        tmp_path / "site",
        ["--no-deps", "--no-build-isolation", "--no-index", "--quiet"],
    )
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        *options,
        "--target",
        site,
        *tmp_path.glob("*.tar.gz"),
    )
    for folder in (
        "cli",
        "clients/python",
        "training",
        "models",
        "server",
        "files",
        "search",
        "export",
        "workers",
        "methods",
    ):
        files = (path for path in (ROOT / folder).rglob("*.*") if "__pycache__" not in path.parts)
        inner = (path for path in files if path.parent != ROOT / folder)
        assert all((site / path.relative_to(ROOT / folder)).exists() for path in inner)
    (site / "sitecustomize.py").write_text(NO_TORCH)
    (tmp_path / "data/models").mkdir(parents=True)
    (tmp_path / "data/models/embedding").symlink_to(tiny["encoder"])
    env = os.environ | {
        "PYTHONPATH": str(site),
        "HF_HUB_OFFLINE": "1",
        "SAMESAY_MODEL_CACHE": "none",
    }
    samesay = sys.executable, site / "bin/samesay"
    run(*samesay, "import", SAMPLE, "--collection=faq", cwd=tmp_path, env=env)
    assert "[pin]" in run(
        *samesay, "match", "I forgot my PIN", "--collection=faq", cwd=tmp_path, env=env
    )
    assert [own.name for own in (tmp_path / "none").iterdir()] == ["derived"]  # and no model


@pytest.mark.parametrize(
    "page", ["README.md", pytest.param("docs/quickstart.zh.md", marks=pytest.mark.slow)]
)
def test_a_quick_starts_examples_run(tmp_path, page):
    text = (ROOT / page).read_text()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {"PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}  # noqa: PTH120
    commands = re.findall(r"^samesay (?!serve).*", "".join(text.split("```")[1::2]), re.M)
    assert "->  match" in run("bash", "-ec", "\n".join(commands), cwd=tmp_path, env=env)
    for program in re.findall(r"```python\n(.*?)```", text, re.S):
        assert run(sys.executable, "-c", program, cwd=tmp_path).startswith("match ")


def test_every_link_between_pages_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        prose = "".join(page.read_text().split("```")[::2])
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall("^#+ (.*)", target.read_text(), re.M)
                slugs = [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
                assert anchor in slugs, (page.name, path, anchor)


def test_the_deployment_files_fit_their_schema_and_name_real_settings():
    for manifest in yaml.safe_load_all((ROOT / "deploy/kubernetes/samesay.yaml").read_text()):
        validate(manifest, "1.32", strict=True)
    files = [path for path in (ROOT / "deploy").rglob("*") if path.is_file()]
    named = {
        name.lower() for own in files for name in re.findall(r"SAMESAY_(\w+)", own.read_text())
    }
    assert {"database", "keys"} <= named <= set(Settings.model_fields)
