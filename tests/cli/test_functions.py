"""Ufuncs and fused functions in kernel files."""

import numpy as np

CENTRE = {
    "name": "centre",
    "kind": "fused",
    "in_params": "T x, T k",
    "expression": ["total = sum(x, axis=1)[:, None]", "x * k - total"],
    "types": {"T": "float32"},
    "scalars": ["k"],
}
MIDPOINT = {
    "name": "midpoint",
    "kind": "ufunc",
    "loops": [["ii->i", "out0 = (in0 + in1) >> 1"], "ff->f"],
    "operation": "out0 = (in0 + in1) / 2",
}


def test_run_and_inspect(kiln):
    kiln.write_kernels(CENTRE, MIDPOINT)
    kiln.save(x=np.float32([[1, 2], [3, 5]]), n=np.int16([1, 4]))
    assert kiln("run own.json centre x=x.npy k=2").values() == [[-1, 1], [-2, 2]]
    kiln("run own.json midpoint in0=n.npy in1=2 --out out0=m.npy")
    np.testing.assert_array_equal(kiln.load("m"), np.int32([1, 3]), strict=True)
    for length, schedules in ((64, ["rowwise"]), (99999, ["rows", "flat"])):
        steps = kiln(f"inspect own.json centre x=float32[8,{length}] --arch cpu --json").json()
        assert [step["schedule"] for step in steps] == schedules


def test_a_bundle_serves_them(kiln):
    square = {**CENTRE, "expression": "x * x * k", "ndim": 1}
    kiln.write_kernels(square, {**MIDPOINT, "loops": "ff->f"})
    kiln("precompile own.json --bundle own.kilnb")
    kiln.save(x=np.float32([1, 2]))
    sealed = {"KILN_COMPILE": "never", "KILN_CACHE_DIR": "unused"}
    assert kiln("run own.kilnb centre x=x.npy k=3", **sealed).values() == [3, 12]
    assert kiln("run own.kilnb midpoint in0=x.npy in1=x.npy", **sealed).values() == [1, 2]


def test_a_bundle_serves_rows_of_any_length(kiln):
    softmax = ["e = exp(x - max(x, axis=1)[:, None])", "e / sum(e, axis=1)[:, None]"]
    entry = {"name": "softmax", "kind": "fused", "in_params": "T x", "expression": softmax}
    kiln.write_kernels({**entry, "types": {"T": "float32"}, "ndim": 2})
    kiln("precompile own.json --bundle own.kilnb")
    sealed = {"KILN_COMPILE": "never", "KILN_CACHE_DIR": "unused"}
    for shape in ((1, 1), (5, 1), (1, 7), (3, 3), (9, 100), (2, 4099), (2, 40001)):
        x = np.random.default_rng(0).standard_normal(shape, "float32")
        kiln.save(x=x)
        kiln("run own.kilnb softmax x=x.npy --out out0=y.npy", **sealed)
        np.testing.assert_allclose(kiln.load("y"), np.exp(x) / np.exp(x).sum(1)[:, None], 2e-5)


def test_mistakes_are_named(kiln):
    kiln.write_kernels({**CENTRE, "expression": "exq(x)"})
    kiln.fails("precompile own.json", "centre", "'exq' is no built-in function", "exp")
    kiln.write_kernels({**MIDPOINT, "loops": ["ff->x"]})
    kiln.fails("run own.json midpoint", "own.json", "'ff->x' is not a loop")
