// Stream capture, and the graphs that come of it.
#pragma once

#include "runtime/cuda/context.hpp"

namespace kiln::runtime::cuda {

CaptureStatus capture_status(const Context& context, CUstream stream);
void give_to_capture(const Context& context, CUstream stream, std::shared_ptr<void> gift);
std::unique_ptr<Graph> end_capture(const Context& context, CUstream stream);

}  // namespace kiln::runtime::cuda
