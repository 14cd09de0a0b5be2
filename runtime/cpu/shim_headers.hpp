#pragma once

#include "core/embedded.hpp"

namespace kiln::runtime::cpu {

/// The headers in runtime/cpu/device. Their digest identifies how the CPU device calls a binary.
const EmbeddedFiles& shim_headers();

}  // namespace kiln::runtime::cpu
