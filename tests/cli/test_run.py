import os
import time

import numpy as np
import pytest

MATRIX = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_a_map_broadcasts_and_prints(kiln):
    kiln.save(x=MATRIX, y=MATRIX[0])
    result = kiln("run kernels.json axpy y=y.npy a=0.5 x=x.npy")
    assert result.out.startswith("z: float32 [3, 4]\n")
    assert result.values() == (0.5 * MATRIX + MATRIX[0]).tolist()


@pytest.mark.parametrize(
    ("options", "axis", "keepdims"),
    [("", None, False), ("--axis 1", 1, False), ("--axis=-2 --keepdims", 0, True)],
)
def test_a_reduction(kiln, options, axis, keepdims):
    kiln.save(x=MATRIX)
    assert kiln(f"run kernels.json l2norm {options} x=x.npy --out y=y.npy").out == ""
    expected = np.linalg.norm(MATRIX, axis=axis, keepdims=keepdims)
    np.testing.assert_allclose(kiln.load("y"), expected, rtol=1e-6, strict=True)


def test_an_output_starts_from_its_file_or_from_zeros(kiln):
    kiln.save(x=np.int32([1, 2]), t=np.int32([[10, 20], [30, 40]]))
    call = "run kernels.json accumulate x=x.npy --type U=float32 --out total=t.npy"
    kiln(f"{call} total=t.npy --out half=h.npy")
    assert kiln.load("t").tolist() == [[11, 22], [31, 42]]
    np.testing.assert_array_equal(kiln.load("h"), np.float32([[0.5, 1]] * 2), strict=True)
    kiln(call)
    assert kiln.load("t").tolist() == [1, 2]


def test_size_gives_the_loop_of_a_kernel_with_raw_inputs(kiln):
    kiln.save(x=np.int32([1, 2, 3]))
    assert kiln("run kernels.json reverse x=x.npy --size 3").values() == [3, 2, 1]


def test_pycuda_forms(kiln):
    kiln.save(x=MATRIX[1], d=np.float64([1, 2, 3]))
    assert kiln("run kernels.json scale a=2 x=x.npy y=float32[4]").values() == [8, 10, 12, 14]
    assert kiln("run kernels.json dot x=d.npy y=d.npy").values() == 14


def test_a_raw_kernel_takes_its_arguments_by_name(kiln):
    kiln.save(x=np.float32([1, 2, 3]), y=np.float32([10, 20, 30]))
    result = kiln("run kernels.json subtract n=3 y=y.npy x=x.npy --grid 2 --block 2")
    assert result.values() == [9, 18, 27]


@pytest.mark.parametrize(
    ("dtype", "text", "value"),
    [
        ("bool", "true", True),
        ("uint64", "18446744073709551615", 2**64 - 1),
        ("int64", "-9223372036854775807", 1 - 2**63),
        ("float64", "-inf", -np.inf),
        ("complex64", "1.5-2j", 1.5 - 2j),
    ],
)
def test_scalars(kiln, dtype, text, value):
    kiln(f"run kernels.json same x={text} y={dtype}[2] --out y=y.npy")
    assert kiln.load("y").tolist() == [value] * 2


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("axpy a=1 x=x.npy", 2, "axpy needs 'y'"),
        ("axpy a=1 x=x.npy w=x.npy", 2, "no parameter 'w'; its parameters are: a, x, y, z"),
        ("axpy a=1 a=2", 2, "'a' is given twice"),
        ("axpy x.npy", 2, "expected NAME=FILE.npy"),
        ("same x=x.npy --out x=o.npy", 2, "no output 'x'; its outputs are: y"),
        ("same x=x.npy --type T=int8", 2, "T is int8, but 'x' is float32"),
        ("same x=x.npy --grid 4", 2, "--grid"),
        ("same x=x.npy --bogus", 2, "--bogus"),
        ("reverse x=x.npy", 2, "--size"),
        ("subtract x=x.npy y=x.npy n=1", 2, "--grid"),
        ("subtract x=x.npy z=x.npy n=1 --grid 1 --block 1", 2, "no parameter 'z'"),
        ("axpi", 1, "did you mean 'axpy'?"),
        ("axpy a=1 x=x.npy y=float32[5]", 1, "'y'"),
        ("axpy a=1 x=x.npy y=int8[4]", 1, "'y'"),
        ("same x=300 y=int8[1]", 1, "'x'"),
        ("l2norm x=x.npy --axis 2", 1, "axis 2"),
    ],
)
def test_mistakes(kiln, arguments, status, message):
    kiln.save(x=MATRIX)
    kiln.fails(f"run kernels.json {arguments}", message, status=status)


def test_a_failed_run_leaves_existing_outputs_intact(kiln):
    kiln.save(x=np.int32([1, 2]), y=np.int32([7]))
    kiln.write_map("y = nonsense")
    kiln.fails("run own.json own x=x.npy --out y=y.npy", "own.operation", "nonsense")
    both = "run kernels.json accumulate x=x.npy --out total=y.npy --out half=absent/h.npy"
    kiln.fails(both, "absent/h.npy")
    assert kiln.load("y").tolist() == [7]
    (kiln.folder / "link.npy").symlink_to("y.npy")
    kiln.fails(both.replace("absent/h", "link"), "link.npy twice", status=2)
    kiln.fails(both.replace("absent/h.npy", "/dev/full"), "No space left")
    assert kiln.load("y").tolist() == [7]
    assert not list(kiln.folder.glob("kiln-*"))


def test_outputs_are_put_back_if_a_later_one_cannot_be_replaced(kiln):
    kiln.save(a=np.int32([7]))
    kiln.write_map("a = b = c = d = x", out_params="int32 a, int32 b, int32 c, int32 d")
    os.mkfifo(kiln.folder / "d.npy")
    saves = " ".join(f"--out {name}={name}.npy" for name in "abcd")
    process = kiln.start(f"run own.json own x=int32[1] {saves}")
    # It waits at the pipe, with the other three written but not in place.
    while len(list(kiln.folder.glob("kiln-*/new"))) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    (kiln.folder / "c.npy").mkdir()
    (kiln.folder / "d.npy").read_bytes()
    assert "c.npy: Is a directory" in kiln.finish(process, status=1).err
    assert kiln.load("a").tolist() == [7]
    assert not (kiln.folder / "b.npy").exists()


def test_a_replaced_output_keeps_its_permissions_and_links_to_it(kiln):
    longest = kiln.folder / ("y" * 255)
    longest.touch(0o640)
    (kiln.folder / "y.npy").symlink_to(longest)
    kiln("run kernels.json same x=int16[2] --out y=y.npy")
    assert np.load(longest).tolist() == [0, 0]
    assert longest.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("include", ['#include "cuda_at.h"', "-include"])
def test_macros_of_a_header_see_the_loop(kiln, include):
    (kiln.folder / "cuda_at.h").write_text(
        "#define COLUMN _ind.get()[1]\n#define NEXT(array) _raw_##array[(i + 1) % 4]"
    )
    is_option = include.startswith("-")
    keys = {"options": ["-I.", include, "cuda_at.h"]} if is_option else {"preamble": include}
    kiln.write_map("y = 100 * COLUMN + NEXT(x)", **{"options": ["-I."], **keys})
    kiln.save(x=np.int32([[1, 2], [3, 4]]))
    assert kiln("run own.json own x=x.npy").values() == [[2, 103], [4, 101]]


def test_bench(kiln):
    report = kiln("bench kernels.json axpy a=2 --shape 100,100 --repeats 1 --json").json()
    assert report["bytes"] == 3 * 4 * 100 * 100
    assert report["gb_per_second"] == pytest.approx(report["bytes"] / report["microseconds"] / 1e3)
    share = report["gb_per_second"] / report["copy_gb_per_second"]
    assert report["share_of_copy"] == pytest.approx(share)


@pytest.mark.parametrize(
    "command", ["", "run", "inspect", "bench", "precompile", "doctor", "cache", "cache prune"]
)
def test_help_has_an_example(kiln, command):
    assert f"Example:\n  kiln {command}" in kiln(f"{command} --help").out


@pytest.mark.parametrize("name", ["DEVICE", "CACHE_MAX_SIZE", "LOG", "COMPILE", "SCHEDULES"])
def test_a_bad_setting_is_named(kiln, name):
    setting = {f"KILN_{name}": "1.5x"}
    kiln.fails("run kernels.json same x=int16[1]", f"KILN_{name}", "1.5x", **setting)


def test_doctor_says_how_to_mend(kiln):
    def topics(status, **env):
        return {row["topic"]: row for row in kiln("doctor --json", status, **env).json()}

    healthy = topics(0, KILN_DEVICE="cpu")
    assert {healthy[topic]["status"] for topic in ("NVRTC", "C++ compiler", "cache")} == {"ok"}
    sick = topics(1, KILN_DEVICE="cpu", KILN_CXX="absent", KILN_NVRTC="absent")
    assert (sick["C++ compiler"]["status"], sick["NVRTC"]["status"]) == ("broken", "missing")
    assert "Install" in sick["C++ compiler"]["detail"]
    assert "Install" in sick["NVRTC"]["detail"]
