"""Input past a limit is refused within little memory, and large input below the limits is read."""

import json
import struct

import pytest

MIB = 1 << 20
INSPECT = "inspect own.json own --arch sm_90 --show source"
ALL_TYPES = ["bool", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


@pytest.fixture(autouse=True)
def _little_memory(kiln):
    kiln.memory_cap = 512 * MIB


def write_sparse(path, start, size):
    with open(path, "wb") as file:
        file.write(start)
        file.truncate(size)


def write_fused(kiln, expression):
    kiln.write_kernels(
        {"name": "own", "kind": "fused", "in_params": "T x", "expression": expression}
    )


def test_files_that_are_huge_or_endless(kiln):
    write_sparse(kiln.folder / "own.json", b"{", 32 * MIB + 1)
    write_sparse(kiln.folder / "own.kilnb", b"kiln-bundle 1 ", 4096 * MIB + 1)
    for file in ("own.json", "/dev/zero"):
        kiln.fails(f"run {file} own", file, "limit of 33554432 bytes in a kernel file")
    kiln.fails("run own.kilnb own", "own.kilnb", "limit of 4294967296 bytes in a bundle")
    kiln.fails("run kernels.json same x=int16[1]", "/dev/zero", KILN_BUNDLES="/dev/zero")


def test_npy_headers_that_promise_too_much(kiln):
    def refused(shape, cause, size=None):
        header = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".encode()
        start = b"\x93NUMPY\2\0" + struct.pack("<I", size or len(header))
        (kiln.folder / "x.npy").write_bytes(start + header)
        kiln.fails("run kernels.json same x=x.npy", "x.npy", cause)

    refused((2**40,), "needs 8796093022208 bytes")
    refused((2**32, 2**32), "too many elements")
    refused((0, 2**62, 4), "too many elements")
    refused((2**64,), "damaged")
    refused((-1,), "negative")
    refused((1,) * 33, "at most 32 axes")
    refused((1,), "limit of 1048576 bytes in a header", size=2**32 - 1)


def test_json_that_is_too_deep_or_too_wide(kiln):
    (kiln.folder / "own.json").write_text("[" * MIB)
    kiln.fails(INSPECT, "own.json", "limit of 16 levels of nesting")
    (kiln.folder / "own.json").write_text(json.dumps(dict.fromkeys(range(100_000))))
    kiln.fails(INSPECT, "own.json", "limit of 64 keys")


def test_too_many_combinations(kiln):
    limit = "limit of 65536 combinations"
    kiln.write_map("y = x", types=dict.fromkeys("ABCDEFGHIJKLMNOPQRST", ALL_TYPES))
    kiln.fails(INSPECT, "own.json: kernel 'own': key 'types'", limit)

    kernel = {"name": "own", "kind": "elementwise", "operation": "", "out_params": ""}
    kernel |= {"in_params": "raw A a, B b, C c", "types": dict.fromkeys("ABC", ALL_TYPES)}
    kiln.write_kernels(*[kernel] * 10_000)
    kiln.fails(INSPECT, "own.json", limit)
    kiln.write_kernels(kernel | {"ndim": list(range(32))})
    kiln.fails("inspect own.json own --shape 1," + "1," * 32 + "1", "at most 32 axes")
    kiln.memory_cap = None  # It goes on to compile Kiln's own kernels.
    kiln.fails("precompile own.json --arch sm_90", "kernel 'own'", limit)


def test_too_much_code(kiln):
    code = ";" * (8 * MIB + 1)
    limit = "limit of 8388608 bytes of code"
    for key in ("preamble", "in_params"):
        kiln.write_map("y = x", **{key: code})
        kiln.fails(INSPECT, "kernel 'own'", limit)
    kiln.write_kernels({"name": "own", "kind": "raw", "code": code})
    kiln.fails(INSPECT, limit)
    write_fused(kiln, code)
    kiln.fails(INSPECT, limit)
    kiln.write_map("y = x", in_params=", ".join(f"T x{n}" for n in range(100_000)))
    kiln.fails(INSPECT, "100001 parameters are more than the limit of 48")


def test_headers_that_are_too_large_or_too_deep(kiln):
    kiln.write_map("y = x", preamble='#include "0.h"', options=["-I."])
    write_sparse(kiln.folder / "0.h", b"", 64 * MIB + 1)
    kiln.fails(INSPECT, "0.h", "limit of 67108864 bytes")
    for depth in range(201):
        (kiln.folder / f"{depth}.h").write_text(f'#include "{depth + 1}.h"')
    kiln.fails(INSPECT, "200.h", "limit of 200 nested includes")


def test_expressions_that_are_too_deep_or_too_long(kiln):
    for opener in ("(", "-", "abs(", "x ** "):
        write_fused(kiln, opener * 100_000 + "x")
        kiln.fails(INSPECT, "limit of 200 levels of nesting")
    for link in (" + x", ".sum(keepdims=True)", ", x"):
        write_fused(kiln, "x" + link * 100_000)
        kiln.fails(INSPECT, "limit of 65536 values")
    write_fused(kiln, "x" + " + x" * 2000)
    assert kiln(INSPECT).out.count("= ufunc0_add(") == 2000


# Quadratic time would outlast the timeout on these, and recursion would crash.
@pytest.mark.parametrize("piece", ["x ? x : ", "x ? (", "&(", "&x_cast ", "x > y, ", "y[", "{"])
def test_long_code_of_an_awkward_shape(kiln, piece):
    code = piece * 200_000 + "0"
    kiln.write_map(code, in_params="float16 x")
    assert len(kiln(INSPECT).out) > len(code)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("same x=int8[4294967296,4294967296]", "too many elements"),
        ("same x=c16[0,4611686018427387904].T", "too many elements"),
        ("same x=1 --size 9223372036854775807", "too many elements"),
        ("same x=1 --size -1", "negative"),
        ("axpy a=1 x=f4[4294967296,1] y=f4[4294967296]", "too many elements"),
        ("same x=c16[36028797018963968]", "reaches past any memory"),
        ("same x=int8[36028797018963968]", "more blocks than a launch can have"),
        ("l2norm x=f4[2,2] --axis=-9223372036854775808", "out of range"),
        ("same x=int8[4] --block 4294967295", "4294967295 is out of range"),
    ],
)
def test_sizes_that_would_overflow(kiln, arguments, cause):
    kiln.fails(f"inspect kernels.json {arguments} --arch sm_90 --show source", cause)


def test_an_empty_array_with_a_huge_extent_prints_at_once(kiln):
    assert kiln("run kernels.json same x=int8[1000000000000,0]").values() == []
