"""Names and paths stay text, whatever a shell, a compiler or an assembler would make of them."""

import shutil
import subprocess

import numpy as np
import pytest

from conftest import HERE, PROGRAM

ODD = "a b'c\"d$(touch hit)`touch hit`;é世\\n\n%s{0}=,$LIB,#*"


@pytest.fixture
def odd(cold_kiln):
    folder = cold_kiln.folder / ODD
    folder.mkdir()
    yield folder
    assert not list(cold_kiln.folder.rglob("hit"))


def test_every_path_of_a_run(cold_kiln, odd):
    kiln = cold_kiln
    (odd / "k.h").write_text("#define K 7")
    (odd / "c++").symlink_to(shutil.which("c++"))
    np.save(odd / f"{ODD}.npy", np.int32([1, 2]))
    kiln.write_map("y = K * x", odd / ODD, preamble='#include "k.h"', options=[f"-I{odd}", "-G"])
    result = kiln(
        ["run", odd / ODD, "own", f"x={odd / ODD}.npy", "--out", f"y={odd / ODD}.out"],
        KILN_CACHE_DIR=str(odd / "cache"),
        KILN_CXX=str(odd / "c++"),
        KILN_RECORD=str(odd / "used.json"),
        TMPDIR=str(odd),
    )
    assert result.warnings == 0
    assert np.load(odd / f"{ODD}.out").tolist() == [7, 14]
    assert list(odd.glob("cache/*/*.kiln"))
    assert '"variants"' in (odd / "used.json").read_text()


def test_a_bundle_and_the_headers_that_it_carries(cold_kiln, odd):
    kiln = cold_kiln
    (odd / "k.h").write_text("#define K 7")
    code = '#include "k.h"\nextern "C" __global__ void own(int* y) { *y = K; }'
    kiln.write_kernels({"name": "own", "kind": "raw", "code": code, "options": [f"-I{odd}"]})
    kiln(["precompile", "own.json", "--bundle", odd / ODD])
    (odd / "k.h").unlink()
    bundled = {"KILN_BUNDLES": str(odd / ODD), "KILN_CACHE_DIR": str(odd), "KILN_COMPILE": "never"}
    assert kiln("run own.json own y=int32[1] --grid 1 --block 1", **bundled).values() == [7]


@pytest.mark.parametrize("arch", ["cpu", "sm_90"])
def test_a_compiler_names_the_header_as_it_is_spelt(cold_kiln, odd, arch):
    (odd / "k.h").write_text("\n#define K 7\nconstexpr int k = K;")
    cold_kiln.write_map("y = k", preamble='#include "k.h"', options=[f"-I{odd}"])
    assert cold_kiln(f"inspect own.json own --arch {arch} --json").json()["kernel"] == "own"
    (odd / "k.h").write_text("\nnonsense k;")
    cold_kiln.fails(f"inspect own.json own --arch {arch}", "$(touch hit)", "é世", "#*/k.h")


def test_a_kernels_name(kiln):
    kiln.write_map("y = x", name=ODD)
    kiln.fails(["run", "own.json", ODD], f"the kernel name '{ODD}' is not an identifier")
    kiln.write_map("y = x", name="a\0b")
    kiln.fails("run own.json a", "'a?b' is not an identifier")
    kiln.write_kernels({"name": ODD, "kind": "fused", "in_params": "T x", "expression": "x + 1"})
    assert kiln(["run", "own.json", ODD, "x=int32[1]"]).values() == [1]


def test_kiln_add_bundle(kiln):
    project = kiln.folder / "it's é 世"
    project.mkdir()
    name = '-a "b" $(false) `false` é.json'
    kiln.write_kernels({"name": "own", "kind": "raw", "code": "// marker"}, file=project / name)
    (project / "main.cpp").write_text(
        '#include "kernels.hpp"\nint main() { return kernels().find("// marker") == -1UL; }'
    )
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(app LANGUAGES CXX)
        include([[{HERE}/../../cmake/Bundle.cmake]])
        add_executable(kiln::cli IMPORTED)
        set_target_properties(kiln::cli PROPERTIES IMPORTED_LOCATION [[{PROGRAM}]])
        add_executable(app main.cpp)
        target_compile_features(app PRIVATE cxx_std_20)
        kiln_add_bundle(app FUNCTION kernels KERNELS [[{name}]] ARCHS sm_90)""")
    for command in ("cmake -G Ninja -B build", "cmake --build build", "build/app"):
        subprocess.run(command.split(), cwd=project, check=True)
