#include "engine/bounds_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "codegen/device/kiln/bounds_fault.cuh"
#include "core/fail.hpp"
#include "engine/engine_state.hpp"

namespace kiln::detail {
namespace {

/// The kernel knows an array only by its address and its extent, which several may share.
std::vector<std::string_view> suspects(const codegen::Program& program,
                                       std::span<const Argument> arguments,
                                       std::span<const Array> created, const BoundsFault& fault) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < arguments.size() + created.size(); ++at) {
    const Array* const array =
        at < arguments.size() ? arguments[at].array() : &created[at - arguments.size()];
    if (array == nullptr || array->data() != fault.data) continue;
    const bool is_raw = program.parameters[at].passing == codegen::Passing::raw;
    if (is_raw ? fault.axis >= 0 || array->size() == fault.extent
               : program.usage.parameters[at].as_array) {
      names.emplace_back(program.parameters[at].name);
    }
  }
  return names;
}

}  // namespace

void launch_checked(const codegen::Program& program, std::span<const Argument> arguments,
                    std::span<const Array> created, void* fault, const StreamState& stream,
                    const std::function<void()>& launch) {
  if (stream.capture_status().state != runtime::CaptureState::none) {
    launch();
    return;
  }
  BoundsFault found{};
  stream.engine().wait([&](runtime::Device& device) {
    // Every launch of a module reports through the same variable.
    static std::mutex one_at_a_time;
    const std::scoped_lock lock(one_at_a_time);
    device.zero(fault, sizeof found, stream.handle());
    launch();
    device.download(&found, fault, sizeof found, stream.handle());
  });
  if (found.happened == 0) return;
  fail(ErrorKind::index, "{}: index {} is out of bounds for {}argument '{}', which has {} elements",
       program.name, found.index, found.axis < 0 ? "" : fmt::format("axis {} of ", found.axis),
       fmt::format("{}", fmt::join(suspects(program, arguments, created, found), "' or '")),
       found.extent);
}

}  // namespace kiln::detail
