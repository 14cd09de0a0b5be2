"""Runs the manual's examples as they are printed, against an installed copy of a finished build.

KILN_BUILD_DIR names the build, which is build/release by default. Each page gets a folder:

- Its JSON is kernels.json there, and its shell commands run there.
- Its C or C++ is put into frames/<page>.cpp.in (or .c.in), which declares the names that the text
  assumes and checks the results. `@Heading@` there stands for the code under that heading, and
  `x = ...;  // 1, 2` on the page is a promise. That makes `app`, which the page's CMake builds.
- Its Python is one program. A comment after `print(...)` is a line that it must print.
- Its `text` blocks, if it has an `app`, are lines that `app` must print.
"""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from manual import PAGES, ROOT

BUILD = Path(os.environ.get("KILN_BUILD_DIR", ROOT / "build/release")).resolve()
FRAMES = Path(__file__).parent / "frames"

# The commands that are not run here, by how they begin, and why.
EXEMPT_COMMANDS = {
    "scripts/": "they build Kiln, and run its tests",
    "cmake -B": "it builds Kiln, as scripts/test has",
    "cmake --preset": "it builds Kiln, as scripts/test has",
    "cmake --build": "it builds Kiln, as scripts/test has",
    "cmake --install": "it would write to the home folder; `environment` installs elsewhere",
    "cpack": "tests/package/check runs it",
    "sudo apt install": "it changes the machine",
    "pip install": "it needs the network, and builds Kiln again",
    "PYTHONPATH=build/release/python .deps/venv/bin/pytest": "it runs the tests",
    "KILN_TEST_CASES=": "a long run of a suite that ctest runs briefly",
    "kiln_bench": "a benchmark of the GPU",
    "python tools/bench/": "a benchmark of the GPU",
}
COMMAND_OF_KILN = re.compile(r"(\w+=\S+ )*(kiln|\./app)( |$)")
INCLUDE = re.compile(r"^#include .*$", re.M)
PROMISE = re.compile(r"(\w+) = .*;  (?=// ([-\d., ]+)$)", re.M)
GPU_LIBRARY = re.compile(r"^(?:import|from) (torch|cupy|jax)\b", re.M)


def commands_on(page):
    lines = page.text_in("sh").replace("\\\n", "").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def kiln_commands_on(page):
    return list(filter(COMMAND_OF_KILN.match, commands_on(page)))


def for_pages(wanted):
    pages = [page for page in PAGES.values() if wanted(page)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    return {
        **os.environ,
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "CMAKE_PREFIX_PATH": str(prefix),
        "PYTHONPATH": str(BUILD / "python"),
        "KILN_CACHE_DIR": str(tmp_path_factory.mktemp("cache")),
    }


@pytest.fixture
def run(environment, tmp_path):
    """Runs a command in the page's folder, and returns what it printed."""

    def run(*command):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def write_inputs(page, folder):
    """Writes the files that the commands name."""
    kernel_files = page.blocks_in("json", "jsonc")
    assert len(kernel_files) <= 1, "only one block can be the page's kernels.json"
    shutil.copy(ROOT / "examples/bundled/kernels.json", folder)
    for block in kernel_files:
        (folder / "kernels.json").write_text(block.text)
    (folder / "used.json").write_text('{"kernels": []}')
    for name in ["x", "y", "scores"]:
        np.save(folder / name, np.float32([[3, 4], [5, 12]]))


def framed(page, language):
    """The page's code in its frame, with its own line numbers for the compiler's messages."""
    program = (FRAMES / f"{page.name}.{language}.in").read_text()
    for block in page.blocks_in(language):
        mark = f"@{block.heading}@"
        assert mark in program, f"{page.name}'s frame has no {mark}"
        code = PROMISE.sub(r"\g<0>EXPECT_VALUES(\1, \2);", INCLUDE.sub("", block.text))
        program = program.replace(mark, f'\n#line {block.line} "{page.path}"\n{code}{mark}')
    for heading in {block.heading for block in page.blocks_in(language)}:
        program = program.replace(f"@{heading}@", "")
    return "\n".join([*INCLUDE.findall(page.text_in(language)), program])


def write_project(page, language, folder):
    (folder / f"app.{language}").write_text(framed(page, language))
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(app LANGUAGES {"C" if language == "c" else "CXX"})
        add_executable(app app.{language})
        target_include_directories(app PRIVATE "{FRAMES}")
        target_compile_options(app PRIVATE -Werror)
        {PAGES["packaging"].text_in("cmake")}
        {page.text_in("cmake")}""")


def mpi_launcher(run):
    """The start of a command that runs a program as the build's own MPI tests are run."""
    listing = json.loads(run("ctest", "--test-dir", BUILD, "-R", "^mpi$", "--show-only=json-v1"))
    if not listing["tests"]:
        pytest.skip("the build has no MPI")
    [test] = listing["tests"]
    properties = {each["name"]: each["value"] for each in test["properties"]}
    return ["env", *properties["ENVIRONMENT"], *test["command"][:-1]]


@for_pages(lambda page: page.blocks)
def test_no_block_is_left_out(page):
    known = {"c", "cpp", "cmake", "json", "jsonc", "python", "sh", "text"}
    assert {block.language for block in page.blocks} <= known
    for command in commands_on(page):
        is_exempt = command.startswith(tuple(EXEMPT_COMMANDS))
        assert is_exempt or COMMAND_OF_KILN.match(command), f"nothing runs {command}"
    if page.blocks_in("json", "jsonc"):
        assert any("kernels.json" in command for command in kiln_commands_on(page))
    if page.blocks_in("cmake") and page.name != "packaging":  # That page's builds every app.
        assert page.blocks_in("c", "cpp")


@for_pages(lambda page: page.blocks_in("c", "cpp") or kiln_commands_on(page))
def test_programs_and_commands(page, run, tmp_path):
    write_inputs(page, tmp_path)
    launcher = mpi_launcher(run) if "kiln::mpi" in page.text_in("cpp") else []
    for language in {block.language for block in page.blocks_in("c", "cpp")}:
        write_project(page, language, tmp_path)
        run("cmake", "-G", "Ninja", ".")
        run("cmake", "--build", ".")
        printed = run(*launcher, "./app").splitlines()
        for promised in page.text_in("text").splitlines():
            assert promised in printed
    for command in kiln_commands_on(page):
        run("bash", "-o", "pipefail", "-c", command)


def check_python(run, blocks):
    program = "".join(block.text for block in blocks)
    printed = run(sys.executable, "-c", program).splitlines()
    for promised in re.findall(r"^print\(.*\)  # (.*)$", program, re.M):
        assert promised in printed


@for_pages(lambda page: page.blocks_in("python"))
def test_python(page, run):
    check_python(run, [b for b in page.blocks_in("python") if not GPU_LIBRARY.search(b.text)])


@for_pages(lambda page: GPU_LIBRARY.search(page.text_in("python")))
def test_python_with_other_libraries(page, run):
    needed = GPU_LIBRARY.findall(page.text_in("python"))
    is_gpu = run(sys.executable, "-c", "import kiln; print(kiln.device_info().is_gpu)") == "True\n"
    if not is_gpu or not all(map(importlib.util.find_spec, needed)):
        pytest.skip(f"needs a GPU and {', '.join(needed)}")
    check_python(run, page.blocks_in("python"))
