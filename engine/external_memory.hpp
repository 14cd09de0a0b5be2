#pragma once

#include <kiln/array.hpp>

namespace kiln::detail {

/// Checks someone else's memory and views it: on the device of `home`, or on the host if it is
/// null.
Array view_external(ExternalMemory memory, StreamState* home);

}  // namespace kiln::detail
