"""The Python examples in README.md and docs/ run as printed."""

import importlib.util
import re
from pathlib import Path

import pytest

import kiln

ROOT = Path(__file__).parents[2]
PAGES = {
    page.name: examples
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    for examples in [re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)]
    if examples
}


def gpu_libraries_in(example):
    return re.findall(r"^(?:import|from) (torch|cupy|jax)\b", example, re.M)


def run_examples(run_python, examples):
    """Runs them as one program. A comment after `print(...)` is a line that it must print."""
    program = "\n".join(examples)
    printed = run_python(program).splitlines()
    for promised in re.findall(r"^print\(.*\)  # (.*)$", program, re.M):
        assert promised in printed


@pytest.mark.parametrize("page", PAGES)
def test_examples(run_python, page):
    run_examples(run_python, [example for example in PAGES[page] if not gpu_libraries_in(example)])


@pytest.mark.parametrize("page", [p for p in PAGES if gpu_libraries_in("\n".join(PAGES[p]))])
def test_examples_with_other_libraries(run_python, page):
    needed = gpu_libraries_in("\n".join(PAGES[page]))
    if not kiln.device_info().is_gpu or not all(map(importlib.util.find_spec, needed)):
        pytest.skip(f"needs a GPU and {', '.join(needed)}")
    run_examples(run_python, PAGES[page])
