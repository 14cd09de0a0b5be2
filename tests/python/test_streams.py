"""Streams, events and the current stream."""

import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

import kiln
from kiln.cuda import get_current_stream
from support import adder, check, pair, summer


def test_with_blocks_nest_and_unwind():
    outer, inner = kiln.Stream(), kiln.cuda.Stream(non_blocking=True)
    assert get_current_stream() == kiln.Stream.null == kiln.Stream(null=True)
    with outer as entered:
        assert entered is outer
        with pytest.raises(KeyError), inner:  # noqa: PT012
            assert get_current_stream() is inner
            raise KeyError
        assert get_current_stream() is outer
    assert get_current_stream().ptr == 0


def test_each_thread_has_its_own_current_stream():
    seen = []

    def work():
        seen.append(get_current_stream().ptr)
        seen.append(kiln.Stream().use() is get_current_stream())

    with kiln.Stream() as mine:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        assert get_current_stream() is mine
    assert seen == [0, True]


def test_work_passes_between_streams():
    first, second = kiln.Stream(non_blocking=True), kiln.Stream(non_blocking=True)
    with first:
        host, x = pair(100_000, "int32")
        y = adder()(x, 1)
    second.wait_event(first.record())
    total = summer()(y, stream=second)
    second.synchronize()
    assert second.done
    del first, second
    check(total, (host + 1).sum(dtype="int32"))


def test_events_measure_time():
    start, end = kiln.Event(), kiln.cuda.Event()
    start.record()
    adder()(kiln.zeros(100_000), 1)
    end.record(kiln.Stream.null)
    end.synchronize()
    assert end.done
    assert kiln.cuda.get_elapsed_time(start, end) > 0


@pytest.mark.parametrize(
    "disguise",
    [
        lambda ptr: SimpleNamespace(ptr=ptr),
        lambda ptr: SimpleNamespace(cuda_stream=ptr),
        lambda ptr: SimpleNamespace(__cuda_stream__=lambda: (0, ptr)),
        kiln.cuda.ExternalStream,
    ],
)
def test_other_libraries_streams(disguise):
    real = kiln.Stream()
    assert kiln.Stream.from_external(disguise(real.ptr)) == real
    check(adder()(kiln.ones(3), 1, stream=disguise(real.ptr)), np.full(3, 2.0))
    kiln.synchronize()


@pytest.mark.usefixtures("cpu_device")
def test_a_borrowed_stream_lives_while_it_is_used():
    class Foreign:
        ptr = 1 << 40  # The CPU device takes any number for a stream.

    foreign = Foreign()
    alive = weakref.ref(foreign)
    y = adder()(kiln.ones(3), 1, stream=foreign)
    del foreign
    assert alive()
    check(y, np.full(3, 2.0))
    del y
    assert not alive()


def test_what_is_no_stream_is_refused():
    with pytest.raises(TypeError, match="stream"):
        adder()(kiln.ones(3), 1, stream=5)
