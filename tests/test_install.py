"""Installs the package as users do, and runs it outside the checkout."""

import json
import shutil
import subprocess
import venv
import zipfile

import pytest
from helpers import EXAMPLES, ROOT, run_python


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    ignored = shutil.ignore_patterns("__pycache__", "presets")
    for name in ("modeling_msim", "hub_configs"):
        shutil.copytree(ROOT / name, directory / "source" / name, ignore=ignored)
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, directory / "source")
    run_python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", directory, directory / "source")
    return next(directory.glob("*.whl"))


def install_package(package, site):
    """Install `package` into `site`, and return a function that runs its `msim` command."""
    run_python("-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, package)
    assert (site / "modeling_msim" / "presets" / "paper-smp-ecdt.json").is_file()
    options = {"cwd": site.parent, "env": {"PYTHONPATH": str(site)}}
    assert str(site) in run_python("-c", "import modeling_msim; print(modeling_msim)", **options).stdout.decode()
    return lambda *arguments: run_python(site / "bin/msim", *arguments, **options)


def test_wheel_contains_every_package_file(wheel):
    paths = [path for path in (ROOT / "modeling_msim").rglob("*") if path.is_file() and path.suffix != ".pyc"]
    with zipfile.ZipFile(wheel) as archive:
        assert {path.relative_to(ROOT).as_posix() for path in paths} - set(archive.namelist()) == set()


def test_installed_wheel_trains_and_predicts(wheel, tmp_path):
    run_msim = install_package(wheel, tmp_path / "site")
    process = run_msim("train", EXAMPLES, "--out", "m", "--preset", "paper-cais", "--epochs", 1)
    assert process.stdout == b"" and b"On held-out data" in process.stderr
    assert len(json.loads(run_msim("predict", "m", "今天会下雨吗").stdout)["ranking"]) == 3


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="requires a git checkout")
def test_package_installed_from_git_predicts(checkpoint, tmp_path):
    run_msim = install_package(f"git+{ROOT.as_uri()}", tmp_path / "site")
    assert b"get_weather" in run_msim("predict", checkpoint, "今天会下雨吗").stdout


def test_serving_requirements_suffice_to_predict_but_not_to_export(wheel, checkpoint, tmp_path):
    venv.create(tmp_path / "env")
    bin_directory = tmp_path / "env" / "bin"
    for arguments in (["--no-deps", wheel], ["-r", ROOT / "requirements-serve.txt"]):
        run_python("-m", "pip", "--python", bin_directory / "python", "install", "--no-compile", *arguments)
    directory = shutil.copytree(checkpoint, tmp_path / "model")
    subprocess.run([bin_directory / "python", "-c", "import modeling_msim.server.run"], check=True, cwd=tmp_path)
    assert b"get_weather" in subprocess.check_output([bin_directory / "msim", "predict", directory, "今天会下雨吗"])
    (directory / "model.onnx").unlink()
    process = subprocess.run([bin_directory / "msim", "predict", directory, "hi"], capture_output=True)
    assert process.returncode == 1 and b"with the full install" in process.stderr
