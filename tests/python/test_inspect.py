import numpy as np
import pytest

import kiln


def test_a_map_is_inspected_for_another_architecture():
    scale = kiln.ElementwiseKernel("T x, T b", "T y", "y = x * 0.1 + b", "scale")
    inspection = scale.inspect(kiln.zeros(1000, np.float32), 1, arch="sm_80")
    summary = inspection.summary
    assert (summary["arch"], summary["access_bytes"]) == ("sm_80", 16)
    assert [(row["kind"], row["file"]) for row in summary["findings"]] == [
        ("float64", "scale.operation")
    ]
    assert "y = x * 0.1 + b" in inspection.source
    assert ".target sm_80" in inspection.ptx
    assert "// scale.operation(1)" in inspection.interleaved_ptx


def test_a_reductions_schedule_follows_the_axis_and_the_strides():
    total = kiln.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "total")
    x = np.zeros((640, 640), np.float32)
    assert total.inspect(x, axis=1).summary["schedule"] == "rows"
    assert total.inspect(x.T, axis=1).summary["schedule"] == "columns"


def test_a_raw_kernels_occupancy_follows_its_launch():
    kernel = kiln.RawKernel('extern "C" __global__ void one(int* p) { *p = 1; }', "one")
    assert kernel.inspect((1,), (768,), arch="sm_90").summary["occupancy"] == 0.75


HOLDS_40_DOUBLES = """
__device__ QUALIFIER double f(double x) {
  double v[40];
  for (int k = 0; k < 40; ++k) v[k] = x + k;
  #pragma unroll 1
  for (int round = 0; round < int(x); ++round) {
    #pragma unroll
    for (int k = 0; k < 40; ++k) v[k] = v[k] * v[(k + 7) % 40] + x;
  }
  return v[0];
}"""


@pytest.mark.parametrize("options", [("-DQUALIFIER=",), ("-DQUALIFIER=__noinline__", "-rdc=true")])
def test_heavy_code_gets_the_registers_that_it_needs(options):
    code = {"preamble": HOLDS_40_DOUBLES, "options": options}
    total = kiln.ReductionKernel("T x", "T y", "f(x)", "a + b", "y = a", "0", "total", **code)
    turn = kiln.ElementwiseKernel("T x", "T y", "y = f(x)", "turn", **code)
    x = kiln.empty((1024, 1024), "uint8")
    for seen in (total.inspect(x, axis=1, arch="sm_90"), turn.inspect(x.T, x, arch="sm_90")):
        assert ".minnctapersm" not in seen.ptx
        assert seen.summary["spill_store_bytes"] == 0


def test_a_split_reduction_is_shown_in_waves_of_the_blocks_that_fit():
    total = kiln.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "total")
    seen = total.inspect(kiln.empty((1 << 25,), "float32"), arch="sm_90")
    assert ".minnctapersm 4" in seen.ptx
    summary = seen.summary
    wave = 132 * 8 * summary["occupancy"]
    assert (summary["grid"][1] - 1) % wave > 0.9 * wave
