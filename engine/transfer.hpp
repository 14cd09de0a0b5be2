#pragma once

#include <kiln/array.hpp>

namespace kiln::detail {

/// Copies between a host array and a C-contiguous device array of the same shape and dtype, after
/// what `stream` holds. Both return once the values have arrived.
void upload(const Array& to, const Array& from, StreamState& stream);
void download(const Array& to, const Array& from, StreamState& stream);

}  // namespace kiln::detail
