import numpy as np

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
