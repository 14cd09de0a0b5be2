"""Graphs, arrays larger than the device, and bounds checking."""

import numpy as np
import pytest

import kiln
from support import adder, check, pair, summer


@pytest.mark.parametrize("non_blocking", [False, True])
def test_a_graph_replays_its_calls_on_the_current_values(non_blocking):
    host, x = pair(300_000, "int64")
    with kiln.Stream(non_blocking=non_blocking) as stream:
        stream.begin_capture()
        total = summer()(adder()(x, 1))
        assert stream.is_capturing()
        with pytest.raises(ValueError, match="being captured"):
            total.get()
        graph = stream.end_capture()
    graph.launch()
    check(total, (host + 1).sum())
    adder()(x, x, x)
    graph.launch(kiln.Stream())
    check(total, (2 * host + 1).sum())


@pytest.mark.usefixtures("gpu")
def test_calls_are_captured_in_a_graph_of_pytorch():
    torch = pytest.importorskip("torch")
    x = torch.ones(1 << 20, device="cuda")
    total = torch.zeros((), device="cuda")
    add, add_up, graph = adder(), summer(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), kiln.Stream.from_external(torch.cuda.current_stream()):
        add_up(add(2 * x, 1), total)
    for value in (1, 3):
        x.fill_(value)
        graph.replay()
        assert total.item() == (2 * value + 1) << 20


def test_numpy_arrays_may_exceed_the_device(run_python):
    program = """
        import numpy as np, kiln
        x = np.arange(200_000.0).reshape(400, 500)
        kiln.ElementwiseKernel("T x", "T y", "y = x - i + 2")(x, x)
        mean = kiln.ReductionKernel("T x", "T y", "x", "a + b", "y = a / _in_ind.size()", "0")
        print(mean(x.T))
        try:
            kiln.asarray(x)
        except MemoryError:
            print("too large")
    """
    assert run_python(program, KILN_MEMORY_LIMIT="1M") == "2.0\ntoo large\n"


def test_a_stray_index_is_an_index_error(run_python):
    program = """
        import kiln
        shift = kiln.ElementwiseKernel("raw T x", "T y", "y = x[i + 1]", "shift")
        try:
            shift(kiln.zeros(4), size=4)
        except IndexError as error:
            print(error)
    """
    printed = run_python(program, KILN_CHECK_BOUNDS="1")
    assert printed == "shift: index 4 is out of bounds for argument 'x', which has 4 elements\n"


def test_a_large_array_goes_up_and_comes_down():
    host = np.arange(3_000_001)
    check(kiln.asarray(host[::-1]), host[::-1])
