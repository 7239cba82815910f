"""Packaging. The presets in hub_configs/ are installed as `modeling_msim.presets`."""

from pathlib import Path

from setuptools import find_packages, setup

SERVE_REQUIREMENTS = ["fastapi>=0.171", "prometheus-client>=0.27", "python-dateutil>=2.9", "uvicorn[standard]>=0.59"]
BENCH_REQUIREMENTS = ["matplotlib", "python-crfsuite"]
TEST_REQUIREMENTS = [
    "httpx",
    "hypothesis",
    "mypy",
    "optuna",
    "playwright",
    "pytest",
    "pytest-xdist",
    "ruff",
    "seqeval",
    "types-python-dateutil",
    "types-PyYAML",
]

setup(
    name="modeling-msim",
    version="0.3.0",
    description="Joint intent detection and slot filling for Chinese and English, as a Transformers model",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.14",
    packages=[*find_packages(include=["modeling_msim*"]), "modeling_msim.presets"],
    package_dir={"modeling_msim.presets": "hub_configs"},
    package_data={"": ["*.json", "**/*.yaml", "*.html", "*.jinja", "py.typed"]},
    install_requires=[
        "accelerate>=1.16",
        "charset-normalizer>=3.5",
        "datasets>=5.3",
        "evaluate>=0.4.6",
        "filelock>=4.7",
        "hassil>=3.13.1",
        "huggingface-hub>=2.9",
        "jinja2>=3.1",
        "lunar-python>=1.4",
        "numpy>=2.6",
        "onnx>=1.24",
        "onnxruntime>=1.32",
        "opencc>=1.4",
        "openpyxl>=3.1",
        "pooch>=1.9",
        "pyarrow>=27",
        "pydantic>=2.14",
        "pypinyin>=0.55",
        "pyyaml>=6",
        "regex>=2027.1",
        "rjieba>=0.2",
        "safetensors>=0.8",
        "scikit-learn>=1.10",
        "scipy>=1.18",
        "tokenizers>=0.23,<1",  # transformers requires <1
        "torch>=2.16,<2.17",  # the ONNX export uses the deprecated TorchScript exporter
        "tqdm>=4.67",
        "transformers>=5.27,<6",
        "tzdata; sys_platform == 'win32'",
        "unicode-rbnf>=2.5.2",
    ],
    extras_require={
        "serve": SERVE_REQUIREMENTS,
        "bench": [*BENCH_REQUIREMENTS, "setfit"],
        "dev": SERVE_REQUIREMENTS + BENCH_REQUIREMENTS + TEST_REQUIREMENTS,
    },
    entry_points={"console_scripts": ["msim = modeling_msim.cli:main"]},
)
