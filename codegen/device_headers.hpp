#pragma once

#include "core/embedded.hpp"

namespace kiln::codegen {

/// The headers in codegen/device. Their digest covers all of codegen/, and so identifies the
/// generator.
const EmbeddedFiles& device_headers();

}  // namespace kiln::codegen
