"""Importing, threads, the GIL and exiting."""

import threading
import time

import numpy as np
import pytest

import kiln
from support import check


def test_importing_and_defining_load_neither_the_driver_nor_numpy(run_python):
    loaded = run_python("""
        import sys
        import kiln
        kiln.ElementwiseKernel("T x", "T y", "y = x")
        kiln.RawKernel('extern "C" __global__ void f() {}', "f")
        print(*sys.modules, open("/proc/self/maps").read())
    """)
    assert "kiln._kiln" in loaded
    for unwanted in ("libcuda", "libnvrtc", "numpy", "ml_dtypes"):
        assert unwanted not in loaded


def test_a_bad_setting_is_reported_on_first_use(run_python):
    program = """
        import kiln
        try:
            kiln.zeros(1)
        except ValueError as error:
            print(error)
    """
    assert "abacus" in run_python(program, KILN_DEVICE="abacus")


def test_a_second_process_compiles_nothing(run_python):
    program = """
        import kiln
        y = kiln.ElementwiseKernel("int32 x", "int32 y", "y = x + 1234")(kiln.asarray([1], "int32"))
        print(y.item(), kiln.stats().compiles)
    """
    assert [run_python(program) for _ in range(2)] == ["1235 1\n", "1235 0\n"]


def test_other_threads_run_during_a_compile(run_python, tmp_path):
    """The compiler starts only once Python, in another thread, lets it."""
    compiler = tmp_path / "gated-c++"
    compiler.write_text(
        '#!/bin/sh\ncase "$*" in *-shared*) read _ < "$(dirname "$0")/gate";; esac\nexec c++ "$@"\n'
    )
    compiler.chmod(0o755)
    program = """
        import os, threading, time
        import kiln
        def open_gate():
            with open("gate", "w") as gate:
                gate.write("go\\n")
        os.mkfifo("gate")
        x = kiln.asarray([1])
        threading.Thread(target=open_gate).start()
        print(kiln.ElementwiseKernel("T x", "T y", "y = x + 4321")(x).item())
    """
    assert run_python(program, KILN_DEVICE="cpu", KILN_CXX=str(compiler)) == "4322\n"


@pytest.mark.usefixtures("gpu")
@pytest.mark.parametrize("wait", [kiln.ndarray.get, lambda _: kiln.synchronize()])
def test_other_threads_run_during_a_wait(wait):
    body = "for (const long long start = clock64(); clock64() - start < cycles;) {} y = 1"
    spin = kiln.ElementwiseKernel("int64 cycles", "int8 y", body)
    spin(0, size=1).get()
    waiter = threading.Thread(target=wait, args=(spin(500_000_000, size=1),))
    waiter.start()
    turns = 0
    while waiter.is_alive():
        time.sleep(0.001)
        turns += 1
    assert turns > 10


def test_threads_share_kernels_and_arrays():
    kernel = kiln.ReductionKernel("T x, T k", "T y", "x * k + 17", "a + b", "y = a", "0")
    host = np.arange(50_000)
    x, results = kiln.asarray(host), {}

    def work(k):
        with kiln.Stream():
            results[k] = [kernel(source, k) for source in (x, host) * 5]

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for k in range(4):
        check(results[k][0], (host * k + 17).sum())
        assert {int(result) for result in results[k]} == {(host * k + 17).sum()}


def test_exiting_with_work_and_loans_outstanding(run_python):
    program = """
        import sys, threading
        import kiln, numpy
        add = kiln.ElementwiseKernel("T x, T y", "T z", "z = x + y", "add")
        sys.kept = [kiln.from_dlpack(numpy.ones(4)), kiln.ones(4).__dlpack__(), kiln.Stream().use()]
        started = threading.Event()
        def work():
            while True:
                add(sys.kept[0], 1).get()
                kiln.synchronize()
                started.set()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
        print("leaving")
    """
    assert run_python(program) == "leaving\n"
