import shutil

import pytest


def summary(kiln, arguments):
    return kiln(f"inspect {arguments} --arch sm_90 --json").json()


def test_the_summary_follows_the_shapes(kiln):
    rows = summary(kiln, "kernels.json l2norm --shape 4096,4096 --axis 1")
    columns = summary(kiln, "kernels.json l2norm x=float16[4096,4096].T --axis 1")
    assert (rows["schedule"], columns["schedule"]) == ("rows", "columns")
    assert "float32" in rows["variant"]
    assert "float16" in columns["variant"]
    assert rows["access_bytes"] == 16
    assert 0 < rows["registers"] <= 255
    assert (rows["spill_store_bytes"], rows["findings"]) == (0, [])

    text = kiln("inspect kernels.json l2norm --shape 4096,4096 --axis 1 --arch sm_90").out
    assert f"rows: {rows['reason']}" in text
    assert f"registers  {rows['registers']} " in text


def test_source_and_ptx_need_no_gpu(kiln):
    assert "z = a * x + y" in kiln("inspect kernels.json axpy --show source").out
    assert "fma.rn.f64" in kiln("inspect kernels.json axpy --type T=float64 --show ptx").out
    ptx = kiln("inspect kernels.json axpy --show ptx --interleave").out
    assert "// axpy.operation(1): z = a * x + y\n\tfma.rn.f32" in ptx


def test_the_source_is_shown_even_if_it_does_not_compile(kiln):
    kiln.write_map("y = nonsense")
    assert "y = nonsense" in kiln("inspect own.json own --show source").out


def test_sass(kiln):
    command = "inspect kernels.json axpy --arch sm_90 --show sass"
    if shutil.which("nvdisasm"):
        assert "FFMA" in kiln(command).out
    else:
        pytest.skip("no nvdisasm")


@pytest.mark.parametrize(
    ("dtype", "code", "kinds"),
    [
        ("float32", "y = x * 0.1 + 1", ["float64"]),
        ("float16", "y = x / 3.3 + x", ["float64"]),
        ("float32", "y = x * 0.5", ["float64_narrowed"]),
        ("float32", "y = sin(x) * 0.1f + (T)0.3", []),
        ("float64", "y = x * 0.1 + 1", []),
    ],
)
def test_float64_in_a_narrower_kernel_is_traced_to_its_line(kiln, dtype, code, kinds):
    kiln.write_map(["// First.", code], in_params="T x", out_params="T y")
    findings = summary(kiln, f"own.json own --type T={dtype}")["findings"]
    found = [(row["kind"], row["file"], row["line"], row["text"]) for row in findings]
    assert found == [(kind, "own.operation", 2, code) for kind in kinds]


def test_spills_are_pointed_out(kiln):
    code = [
        'extern "C" __global__ __launch_bounds__(1024, 2) void own(volatile int* p) {',
        "  int held[64];",
        "  for (int k = 0; k < 64; ++k) held[k] = p[k];",
        "  for (int k = 0; k < 64; ++k) p[k] = held[63 - k];",
        "}",
    ]
    kiln.write_kernels({"name": "own", "kind": "raw", "code": code})
    report = summary(kiln, "own.json own")
    assert report["registers"] == 32
    assert report["spill_store_bytes"] > 0
    assert [row["kind"] for row in report["findings"]] == ["spill"]


@pytest.mark.parametrize(
    ("launch", "occupancy"),
    [("--block 256", 1), ("--block 768", 0.75), ("--block 256 --shared 60000", 0.375)],
)
def test_occupancy_of_one_instance_of_a_template(kiln, launch, occupancy):
    code = [
        "template <int n> __global__ void fill(int* p) {",
        "  __shared__ int s[n]; s[*p] = 1; __syncthreads(); *p = s[0];",
        "}",
    ]
    instances = ["fill<9000>", "fill<4>", "fill<5000>"]
    kiln.write_kernels({"name": "all", "kind": "raw", "code": code, "name_expressions": instances})
    report = summary(kiln, f"own.json fill<4> {launch}")
    assert report["occupancy"] == occupancy
    assert report["shared_bytes"] % 1000 == 16
