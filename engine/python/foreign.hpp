// Other libraries' arrays, taken without a copy through DLPack or the CUDA Array Interface.
#pragma once

#include <kiln/array.hpp>

#include <optional>

#include "engine/python/streams.hpp"

namespace kiln::python {

enum class Tenure : std::uint8_t {
  one_call,    ///< `hand_back` follows the last use.
  open_ended,  ///< The array is the user's to keep.
};

struct ForeignArray {
  /// On the host only if its memory is and Kiln runs on a GPU.
  Array array;
  /// Where its library queues work, if that can be known.
  std::optional<std::uintptr_t> library_stream;
};

/// Views `object`, with its contents ready in the order of `stream`. Nothing if it is no array,
/// or is NumPy's.
std::optional<ForeignArray> import_array(nb::handle object, const CallStream& stream,
                                         Tenure tenure);

/// The same through DLPack alone, from an array or a capsule.
ForeignArray import_dlpack(nb::handle object, const CallStream& stream, Tenure tenure);

/// Puts whatever the array's library does next (read, overwrite, free) after the work on `stream`.
void hand_back(const ForeignArray& foreign, const CallStream& stream);

}  // namespace kiln::python
