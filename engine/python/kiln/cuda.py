"""Streams and events under the names that `cupy.cuda` gives them."""

from kiln._kiln import (
    Event,
    ExternalStream,
    MemoryPointer,
    Stream,
    get_current_stream,
    get_elapsed_time,
)

__all__ = [
    "Event",
    "ExternalStream",
    "MemoryPointer",
    "Stream",
    "get_current_stream",
    "get_elapsed_time",
]
