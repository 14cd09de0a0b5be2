#include <vector>

#include "engine/c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::c_api;

namespace {

using Bytes = std::vector<std::byte>;
using Value = std::variant<std::monostate, Array, Scalar, Bytes>;

}  // namespace

struct kiln_call {  // NOLINT(readability-identifier-naming): the C header names it.
  kiln_kernel kernel;
  std::vector<Value> values{};
  FunctionOptions options{};
  std::optional<RawLaunch> geometry{};
  std::vector<Array> outputs{};
  // Kept between launches, which then allocate nothing.
  std::vector<Argument> arguments{};
  std::vector<RawArgument> raw_arguments{};
  std::vector<Term> terms{};
};

namespace {

constexpr int most_argument_bytes = 32764;  // CUDA's limit for one launch.

template <typename Make>
kiln_status set(kiln_call* call, int position, const Make& make) {
  return guard([&] {
    if (position < 0 || position >= most_argument_bytes) {
      fail(ErrorKind::index, "no argument has the position {}", position);
    }
    Value value = make();
    std::vector<Value>& values = given(call, "the call")->values;
    if (position >= std::ssize(values)) values.resize(position + 1);
    values[position] = std::move(value);
  });
}

/// Refuses a setting that the call's kind of kernel would ignore.
template <typename Kind>
kiln_call& of_kind(kiln_call* call, std::string_view setting) {
  if (std::holds_alternative<Kind>(given(call, "the call")->kernel.value)) return *call;
  fail(ErrorKind::type, "this kind of kernel takes no {}", setting);
}

template <typename Target>
void collect(std::span<const Value> values, const std::string& name, std::vector<Target>& targets) {
  targets.clear();
  for (const Value& value : values) {
    if (const auto* const array = std::get_if<Array>(&value)) {
      targets.emplace_back(*array);
    } else if (const auto* const scalar = std::get_if<Scalar>(&value)) {
      if constexpr (std::same_as<Target, Term>) {
        targets.push_back(Term::weak(*scalar));
      } else {
        targets.emplace_back(*scalar);
      }
    } else if (std::holds_alternative<std::monostate>(value)) {
      fail(ErrorKind::type, "{}: argument {} was not set", name, targets.size());
    } else if constexpr (std::same_as<Target, RawArgument>) {
      targets.emplace_back(RawArgument::Bytes(std::get<Bytes>(value)));
    }
  }
}

void launch(kiln_call& call, const Kernel& kernel, const Stream* stream) {
  collect(call.values, kernel.name(), call.arguments);
  call.options.stream = stream;
  call.outputs.clear();
  call.outputs = kernel.launch(call.arguments, call.options);
}

void launch(kiln_call& call, const RawKernel& kernel, const Stream* stream) {
  if (!call.geometry) fail(ErrorKind::value, "{}: needs kiln_call_set_grid()", kernel.name());
  collect(call.values, kernel.name(), call.raw_arguments);
  call.geometry->stream = stream;
  kernel.launch(*call.geometry, call.raw_arguments);
}

void launch(kiln_call& call, const kiln_kernel::Function& kernel, const Stream* stream) {
  collect(call.values, kernel.function.name(), call.terms);
  call.options.stream = stream;
  call.options.engine = &kernel.engine;
  call.outputs.clear();
  call.outputs = kernel.function.launch(call.terms, call.options);
}

Dim3 to_dim3(const unsigned* sizes) { return {sizes[0], sizes[1], sizes[2]}; }

}  // namespace

kiln_status kiln_call_create(const kiln_kernel* kernel, kiln_call** call) {
  return create(call, [&] { return *given(kernel, "the kernel"); });
}

void kiln_call_release(kiln_call* call) { delete call; }

kiln_status kiln_call_set_array(kiln_call* call, int position, const kiln_array* array) {
  return set(call, position, [&] { return get(array); });
}

kiln_status kiln_call_set_real(kiln_call* call, int position, double value) {
  return set(call, position, [&] { return Scalar(value); });
}

kiln_status kiln_call_set_integer(kiln_call* call, int position, int64_t value) {
  return set(call, position, [&] { return Scalar(value); });
}

kiln_status kiln_call_set_scalar(kiln_call* call, int position, const char* dtype,
                                 const void* value) {
  return set(call, position,
             [&] { return Scalar::load(to_dtype(dtype), given(value, "the value")); });
}

kiln_status kiln_call_set_bytes(kiln_call* call, int position, const void* bytes, size_t size) {
  return set(call, position, [&] {
    of_kind<RawKernel>(call, "bytes");
    if (size > most_argument_bytes) fail(ErrorKind::value, "no argument can have {} bytes", size);
    const auto* const first = static_cast<const std::byte*>(given(bytes, "the value"));
    return Bytes(first, first + size);
  });
}

kiln_status kiln_call_set_axes(kiln_call* call, int count, const int64_t* axes, int keepdims) {
  return guard([&] {
    CallOptions& options = of_kind<Kernel>(call, "axes").options;
    options.axes = axes != nullptr ? std::optional(to_dims(count, axes)) : std::nullopt;
    options.keepdims = keepdims != 0;
  });
}

kiln_status kiln_call_set_size(kiln_call* call, int64_t size) {
  return guard([&] { of_kind<Kernel>(call, "size").options.size = size; });
}

kiln_status kiln_call_set_range(kiln_call* call, int64_t start, int64_t stop, int64_t step) {
  return guard([&] { of_kind<Kernel>(call, "range").options.range = Slice{start, stop, step}; });
}

kiln_status kiln_call_set_grid(kiln_call* call, const unsigned grid[3], const unsigned block[3],
                               unsigned shared_bytes) {
  return guard([&] {
    of_kind<RawKernel>(call, "grid").geometry = RawLaunch{
        to_dim3(given(grid, "the grid")), to_dim3(given(block, "the block")), shared_bytes};
  });
}

kiln_status kiln_call_launch(kiln_call* call, const kiln_stream* stream) {
  return guard([&] {
    std::visit([&](const auto& kernel) { launch(*call, kernel, or_default(stream)); },
               given(call, "the call")->kernel.value);
  });
}

kiln_status kiln_call_output(const kiln_call* call, int index, kiln_array** array) {
  return create(array, [&] {
    const std::vector<Array>& outputs = given(call, "the call")->outputs;
    if (index < 0 || index >= std::ssize(outputs)) {
      fail(ErrorKind::index, "there is no output {}: the latest launch created {}", index,
           outputs.size());
    }
    return outputs[index];
  });
}
