"""Streams, events and graphs under the names that `cupy.cuda` gives them."""

from kiln._kiln import (
    Event,
    ExternalStream,
    Graph,
    MemoryPointer,
    Stream,
    get_current_stream,
    get_elapsed_time,
)

__all__ = [
    "Event",
    "ExternalStream",
    "Graph",
    "MemoryPointer",
    "Stream",
    "get_current_stream",
    "get_elapsed_time",
]
