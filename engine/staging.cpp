#include "engine/staging.hpp"

#include "engine/dispatch.hpp"
#include "engine/prepared_call.hpp"

namespace kiln::detail {
namespace {

bool is_same_view(const Array* a, const Array& b) {
  return a != nullptr && a->data() == b.data() && a->dtype() == b.dtype() &&
         a->shape() == b.shape() && a->strides() == b.strides();
}

}  // namespace

std::vector<Array> dispatch_from_host(KernelState& kernel, std::span<const Argument> arguments,
                                      const CallOptions& options) {
  bind_arguments(kernel.program, arguments, options);
  StreamState& stream = kernel.engine->stream(options.stream);
  // A pointer indexes memory, so an F-ordered array must reach the device in that order.
  const auto in_memory_order = [&](std::size_t at) {
    const Array& array = *arguments[at].array();
    const bool is_pointer = kernel.program.parameters[at].passing == codegen::Passing::pointer;
    return is_pointer && !array.is_contiguous() ? array.transpose() : array;
  };

  std::vector<Argument> staged(arguments.begin(), arguments.end());
  std::vector<Array> uploads(arguments.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Array* const array = arguments[at].array();
    if (array == nullptr) continue;
    // An array that is passed twice is one array on the device too.
    std::size_t first = 0;
    while (!is_same_view(arguments[first].array(), *array)) ++first;
    if (first == at) {
      const Array source = in_memory_order(at);
      uploads[at] = EngineState::allocate(source.shape(), source.dtype(), stream);
      uploads[at].copy_from(source, options.stream);
    }
    staged[at] = uploads[first];
  }

  std::vector<Array> created = dispatch(kernel, staged, options);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (!kernel.program.parameters[at].is_written) continue;
    in_memory_order(at).copy_from(*staged[at].array(), options.stream);
  }
  for (Array& output : created) output = output.download(options.stream);
  return created;
}

}  // namespace kiln::detail
