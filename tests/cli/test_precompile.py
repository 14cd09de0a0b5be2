"""Bundles, on a host that has no compiler. With KILN_DEVICE=cuda, all of this runs on the GPU."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest

from conftest import HERE, PROGRAM, Kiln

NO_COMPILER = {"KILN_NVRTC": "absent", "KILN_CXX": "absent"}
GENERAL = "running the general variant"
TOTAL = {
    "name": "total",
    "kind": "reduction",
    "in_params": "float64 x",
    "out_params": "float64 y",
    "map_expr": "x",
    "reduce_expr": "a + b",
    "post_map_expr": "y = a",
    "identity": "0",
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, shared_cache):
    kiln = Kiln(tmp_path_factory.mktemp("bundle"), shared_cache)
    listed = json.loads((HERE / "kernels.json").read_text())["kernels"]
    wanted = ("axpy", "reverse", "scale", "subtract")
    kiln.write_kernels(TOTAL, *(kernel for kernel in listed if kernel["name"] in wanted))
    kiln("precompile own.json --bundle all.kilnb")
    return kiln.folder / "all.kilnb"


@pytest.fixture
def deployed(cold_kiln, bundle):
    cold_kiln.env |= {**NO_COMPILER, "KILN_COMPILE": "never", "KILN_BUNDLES": str(bundle)}
    cold_kiln.write_kernels(TOTAL)
    return cold_kiln


@pytest.mark.parametrize(
    ("shapes", "is_tuned"),
    [
        ([None, (1001,), (1001,)], True),
        ([(7, 3), (7, 3), (7, 3)], True),
        ([(64,), (64,), None], True),
        ([None, (5, 1, 3), (4, 1)], False),
        ([None, (9, 2), None], False),
    ],
)
def test_a_bundle_serves_every_map(deployed, shapes, is_tuned):
    values = [np.random.default_rng(1).integers(9, size=shape) * np.float32(2) for shape in shapes]
    a, x, y = values = [value.astype(np.float32) for value in values]
    deployed.save(a=a, x=x, y=y)
    named = zip("axy", values, strict=True)
    operands = " ".join(f"{n}={n}.npy" if v.shape else f"{n}={v}" for n, v in named)
    result = deployed(f"run kernels.json axpy {operands}")
    assert result.values() == (a * x + y).tolist()
    assert (GENERAL not in result.err) == is_tuned
    assert not deployed.cache.exists()


@pytest.mark.parametrize(
    ("shape", "axis", "is_tuned"),
    [
        ((100_003,), (0,), True),
        ((5001, 3), (1,), True),
        ((7, 1003), (1,), True),
        ((1003, 7), (0,), True),
        ((3, 5002), (0,), True),
        ((4, 5, 6), (0, 2), False),
    ],
)
def test_a_bundle_serves_every_reduction(deployed, shape, axis, is_tuned):
    x = np.random.default_rng(2).integers(9, size=shape).astype(np.float64)
    deployed.save(x=x)
    result = deployed(f"run own.json total x=x.npy --axis {','.join(map(str, axis))}")
    assert result.values() == x.sum(axis).tolist()
    assert (GENERAL not in result.err) == is_tuned


def test_a_bundle_serves_the_other_kinds_and_stands_in_for_its_kernel_file(deployed, bundle):
    deployed.save(x=np.float32([1, 2]), m=np.int32([[1, 2], [3, 4]]))
    del deployed.env["KILN_BUNDLES"], deployed.env["KILN_COMPILE"]
    assert deployed(f"run {bundle} reverse x=m.npy --size 4").values() == [4, 3, 2, 1]
    assert deployed(f"run {bundle} scale a=3 x=x.npy y=x.npy").values() == [3, 6]
    raw = "subtract x=x.npy y=float32[2] n=2 --grid 1 --block 2"
    assert deployed(f"run {bundle} {raw}").values() == [-1, -2]


def test_a_miss_names_the_variant(deployed):
    run = "run kernels.json axpy a=1 x=int8[4] y=1"
    deployed.fails(run, "axpy: no bundle or cache holds", "int8 vector", "KILN_COMPILE is never")
    deployed.fails(run, "int8 vector", "Install", KILN_COMPILE="")


@pytest.mark.parametrize("size", [0, 5, 100, -1])
def test_a_damaged_bundle_is_an_error_that_names_the_file(deployed, bundle, size):
    (deployed.folder / "cut.kilnb").write_bytes(bundle.read_bytes()[:size])
    run = "run kernels.json axpy a=1 x=float32[4] y=1"
    deployed.fails(run, "cut.kilnb", KILN_BUNDLES=f"{bundle}:cut.kilnb")


def test_the_same_input_gives_the_same_bytes_and_a_rerun_compiles_nothing(cold_kiln):
    kiln = cold_kiln
    kiln.write_map("y = x + 1", scalars=[])
    first = kiln("precompile own.json --arch sm_80,cpu --bundle a.kilnb -j 2")
    assert first.out == f"{first.compiles} variants: {first.compiles} compiled, 0 up to date\n"
    written = (kiln.folder / "a.kilnb").stat().st_mtime_ns
    assert kiln("precompile own.json --arch sm_80,cpu --bundle a.kilnb").compiles == 0
    assert (kiln.folder / "a.kilnb").stat().st_mtime_ns == written
    kiln("precompile a.kilnb --arch cpu,sm_80 --bundle b.kilnb -j 3", KILN_CACHE_DIR="other")
    assert (kiln.folder / "a.kilnb").read_bytes() == (kiln.folder / "b.kilnb").read_bytes()


def test_precompiling_fills_the_cache_or_says_that_it_could_not(kiln):
    kiln.write_map("y = x + 2", scalars=[])
    kiln("precompile own.json")
    assert kiln("run own.json own x=int32[2]", KILN_COMPILE="never").values() == [2, 2]
    kiln.write_map("y = x + 3", scalars=[])
    kiln.fails("precompile own.json", "did not keep", KILN_CACHE_MAX_SIZE="1")


def test_every_failing_kernel_is_reported_and_the_old_bundle_stays(kiln):
    bad = {"kind": "elementwise", "in_params": "int32 x", "out_params": "int32 y"}
    kiln.write_kernels(
        bad | {"name": "one", "operation": "y = first"},
        {"name": "two", "kind": "raw", "code": "second"},
        bad | {"name": "fine", "operation": "y = x", "scalars": []},
    )
    (kiln.folder / "old.kilnb").write_text("kiln-bundle, as it was")
    command = "precompile own.json --arch sm_80 --bundle old.kilnb"
    kiln.fails(command, "one.operation(1)", "own.json: kernel 'two'", "2 of 3 kernels failed")
    assert (kiln.folder / "old.kilnb").read_text() == "kiln-bundle, as it was"


def test_a_missing_compiler_is_reported_once(cold_kiln):
    result = cold_kiln("precompile kernels.json --arch sm_90", status=1, **NO_COMPILER)
    assert result.err.count("Install") == 1


def test_a_bundle_never_replaces_another_kind_of_file(kiln):
    kiln.write_kernels()
    kiln.fails("precompile own.json --bundle own.json", "own.json is not a bundle")


def test_a_terminal_gets_a_progress_bar(kiln):
    kiln.write_kernels()
    screen, terminal = pty.openpty()
    command = [PROGRAM, "precompile", "own.json"]
    subprocess.run(
        command, cwd=kiln.folder, env=kiln.env | {"KILN_LOG": ""}, stderr=terminal, check=True
    )
    assert b"\r[=" in os.read(screen, 4096)
    for descriptor in (screen, terminal):
        os.close(descriptor)


def test_a_bundle_carries_its_headers_and_never_serves_stale_code(kiln):
    header = kiln.folder / "k.h"
    header.write_text("#define K (7 + 0 * _ind.get()[0])")
    kiln.write_map("y = K", preamble='#include "k.h"', options="-I.", scalars=[], ndim=1)
    kiln("precompile own.json --bundle own.kilnb")
    run = "run own.kilnb own x=int32[1]"
    header.write_text("#define K 8")
    kiln.fails(run, "k.h has changed", KILN_COMPILE="never")
    assert kiln(run).values() == [8]
    header.unlink()
    assert kiln(run, KILN_CACHE_DIR="empty", **NO_COMPILER).values() == [7]


def test_recorded_variants_are_precompiled(kiln):
    calls = ["same x=int8[3,1] y=int8[3,4]", "same x=int64[3]", "l2norm x=float32[4,5,6] --axis 1"]
    calls.append("subtract x=float32[1] y=float32[1] n=1 --grid 1 --block 1")
    started = [
        kiln.start(f"run kernels.json {call}", KILN_RECORD="used.json") for call in calls * 2
    ]
    expected = [kiln.finish(process).out for process in started][: len(calls)]
    recorded = json.loads((kiln.folder / "used.json").read_text())["kernels"]
    counts = {kernel["name"]: len(kernel.get("variants", [])) for kernel in recorded}
    assert counts == {"same": 2, "l2norm": 1, "subtract": 0}

    kiln("precompile used.json --bundle used.kilnb")
    kiln.env |= {**NO_COMPILER, "KILN_BUNDLES": "used.kilnb", "KILN_CACHE_DIR": "empty"}
    for call, out in zip(calls, expected, strict=True):
        result = kiln(f"run kernels.json {call}")
        assert (result.out, result.err) == (out, "")
    assert GENERAL in kiln("run kernels.json l2norm x=float32[4]").err


@pytest.mark.parametrize("text", ['// Mine.\n{"kernels": []}', "notes"])
def test_recording_never_loses_what_a_file_holds(kiln, text):
    (kiln.folder / "mine.json").write_text(text)
    assert kiln("run kernels.json same x=int16[1]", KILN_RECORD="mine.json").warnings == 1
    assert (kiln.folder / "mine.json").read_text() == text


def test_a_newer_gpu_runs_the_ptx(kiln):
    if not any(row["topic"] == "cuda:0" for row in kiln("doctor --json").json()):
        pytest.skip("no GPU")
    kiln.write_map("y = x + 4", scalars=[])
    kiln("precompile own.json --arch sm_75 --bundle old.kilnb")
    env = {"KILN_DEVICE": "cuda", "KILN_CACHE_DIR": "empty", **NO_COMPILER}
    assert kiln("run old.kilnb own x=int32[2]", **env).values() == [4, 4]
