#include "engine/dispatch.hpp"

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/bounds_check.hpp"
#include "engine/capture.hpp"
#include "engine/prepared_call.hpp"
#include "engine/staging.hpp"
#include "engine/storage.hpp"

namespace kiln::detail {
namespace {

/// Whether the call's arrays are in host memory. They must all be in the same place.
bool is_on_host(KernelState& kernel, std::span<const Argument> arguments) {
  const codegen::Program& program = kernel.program;
  const std::string* host_name = nullptr;
  const std::string* device_name = nullptr;
  for (std::size_t at = 0; at < std::min(arguments.size(), program.parameters.size()); ++at) {
    if (arguments[at].array() == nullptr) continue;
    const std::string& name = program.parameters[at].name;
    const Storage* const storage = Access::find_storage(*arguments[at].array());
    if (storage == nullptr) {
      fail(ErrorKind::value, "{}: argument '{}' refers to nothing", program.name, name);
    }
    EngineState* const home = storage->engine();
    (home == nullptr ? host_name : device_name) = &name;
    if (home != nullptr && home != kernel.engine.get() &&
        !kernel.engine->shares_device_with(*home)) {
      fail(ErrorKind::value, "{}: argument '{}' is on another device", program.name, name);
    }
  }
  if (host_name != nullptr && device_name != nullptr) {
    fail(ErrorKind::type, "{}: argument '{}' is in host memory, but '{}' is on the device",
         program.name, *host_name, *device_name);
  }
  return host_name != nullptr;
}

/// As a 0-d array. It launches nothing, which could displace the caller's prepared call.
Array upload(const Scalar& value, StreamState& stream) {
  Array array = EngineState::allocate({}, value.dtype(), stream);
  EngineState& engine = stream.engine();
  // In a capture the memory is the graph's, and is filled once.
  const auto queue = Capture::of(stream) ? engine.memory().side_stream() : stream.handle();
  engine.settings().run_blocking(
      [&] { engine.device().upload(array.data(), value.data(), array.bytes(), queue); });
  return array;
}

/// A quick test that clears nearly every call.
bool may_strike(const codegen::Hazard& hazard, std::span<const Argument> arguments) {
  const std::int64_t distance =
      reinterpret_cast<std::intptr_t>(arguments[hazard.other].array()->data()) -
      reinterpret_cast<std::intptr_t>(arguments[hazard.writer].array()->data());
  if (distance == 0 && hazard.may_coincide) return false;
  return distance + hazard.other_bytes.begin < hazard.writer_bytes.end &&
         distance + hazard.other_bytes.end > hazard.writer_bytes.begin;
}

std::vector<Array> launch(KernelState& kernel, PreparedCall& call,
                          std::span<const Argument> arguments, StreamState& stream) {
  const auto passed = static_cast<int>(arguments.size());
  std::vector<Array> created;
  for (int at = passed; at < kernel.program.parameter_count(); ++at) {
    created.push_back(EngineState::allocate(call.result_shape, call.dtypes[at], stream));
  }
  if (!call.has_elements) return created;

  std::byte* const block = call.block.bytes.data();
  const auto put_address = [&](std::size_t offset, void* address) {
    std::memcpy(block + offset, static_cast<const void*>(&address), sizeof address);
  };
  std::vector<Array> uploaded;
  for (const auto& [at, offset] : call.block.gaps) {
    if (at >= passed) {
      put_address(offset, created[at - passed].data());
    } else if (const Array* const array = arguments[at].array()) {
      Access::find_storage(*array)->use_on(stream);
      put_address(offset, array->data());
    } else {
      const Scalar value =
          convert_argument(kernel.program, at, arguments[at].scalar(), call.dtypes[at]);
      if (std::ranges::count(call.scalars_in_memory, at) == 0) [[likely]] {
        std::memcpy(block + offset, value.data(), size_of(DType::complex128));
      } else {
        put_address(offset, uploaded.emplace_back(upload(value, stream)).data());
      }
    }
  }
  if (call.block.scratch_offset) put_address(*call.block.scratch_offset, stream.scratch());
  if (Capture* const recording = stream.recording()) [[unlikely]] {
    recording->keep_with(*kernel.engine, kernel.weak_from_this().lock());
  }
  const auto queue = [&] {
    kernel.engine->device().launch(call.function, call.geometry, call.pointers.data(),
                                   stream.handle());
  };
  if (call.bounds_fault != nullptr) [[unlikely]] {
    launch_checked(kernel.program, arguments, created, call.bounds_fault, stream, queue);
  } else {
    queue();
  }
  return created;
}

/// Copies the inputs that an output really overlaps. `hazards` is a copy, since copying is a call
/// too.
std::vector<Array> launch_overlapping(KernelState& kernel, std::span<const Argument> arguments,
                                      const CallOptions& options,
                                      const std::vector<codegen::Hazard>& hazards) {
  std::vector<Argument> safe(arguments.begin(), arguments.end());
  std::vector<Array> copies(arguments.size());
  bool aliased = false;
  for (const codegen::Hazard& hazard : hazards) {
    const Array& other = *safe[hazard.other].array();
    if (!may_strike(hazard, arguments) ||
        !codegen::overlaps(operand_of(*safe[hazard.writer].array()), operand_of(other))) {
      continue;
    }
    if (hazard.copy_other) {
      safe[hazard.other] = copies[hazard.other] = other.copy(options.stream);
    } else {
      aliased = true;
    }
  }
  return launch(kernel, prepare(kernel, safe, options, aliased), safe,
                kernel.engine->stream(options.stream));
}

}  // namespace

Scalar convert_argument(const codegen::Program& program, int parameter, const Scalar& value,
                        DType dtype) {
  try {
    return value.to(dtype);
  } catch (const Error& error) {
    fail(error.kind(), "{}: argument '{}': {}", program.name, program.parameters[parameter].name,
         error.what());
  }
}

std::vector<Array> dispatch(KernelState& kernel, std::span<const Argument> arguments,
                            const CallOptions& options) {
  if (is_on_host(kernel, arguments)) return dispatch_from_host(kernel, arguments, options);
  PreparedCall& call = prepare(kernel, arguments, options, false);
  if (std::ranges::any_of(call.hazards,
                          [&](const auto& hazard) { return may_strike(hazard, arguments); })) {
    return launch_overlapping(kernel, arguments, options, std::vector(call.hazards));
  }
  return launch(kernel, call, arguments, kernel.engine->stream(options.stream));
}

}  // namespace kiln::detail
