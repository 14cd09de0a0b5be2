#include "engine/prepared_call.hpp"

#include <xxhash.h>

#include <unordered_map>

#include "codegen/schedule.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"

namespace kiln::detail {
namespace {

/// Everything that `plan` depends on, as bytes.
class CallKey {
 public:
  CallKey(const KernelState& kernel, std::span<const Argument> arguments,
          const LoopOptions& options, bool aliased) {
    add(kernel.id);
    add(arguments.size(), aliased, options.keepdims, options.axes.has_value(),
        options.size.has_value(), options.block_size.has_value(), options.range.has_value());
    if (options.axes) add(options.axes->size()), add_all(*options.axes);
    if (options.size) add(*options.size);
    if (options.block_size) add(*options.block_size);
    if (const auto& range = options.range) {
      add(range->start.has_value(), range->stop.has_value());
      add_all({range->start.value_or(0), range->stop.value_or(0), range->step});
    }
    for (const Argument& argument : arguments) {
      const Array* const array = argument.array();
      if (array == nullptr) {
        add(false, argument.scalar().dtype());
        continue;
      }
      add(true, array->dtype(), array->is_writable(), array->rank(),
          reinterpret_cast<std::uintptr_t>(array->data()) % codegen::vector_bytes);
      add_all(array->shape());
      add_all(array->strides());
    }
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_), size_ * sizeof(std::uint64_t)};
  }

 private:
  /// One word: a value, or several of a byte each.
  void add(auto... fields) {
    std::uint64_t word = 0;
    ((word = word << 8 | static_cast<std::uint64_t>(fields)), ...);
    words_[size_++] = word;
  }

  void add_all(const Dims& values) {
    std::size_t size = size_;
    for (const std::int64_t value : values) words_[size++] = value;
    size_ = size;
  }

  std::uint64_t words_[(codegen::max_parameters + 1) * (1 + 2 * max_rank)];
  std::size_t size_ = 0;
};

struct KeyHash {
  using is_transparent = void;

  std::size_t operator()(std::string_view key) const { return XXH3_64bits(key.data(), key.size()); }
};

void check_writable(const codegen::Program& program, std::span<const Argument> arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const codegen::Parameter& parameter = program.parameters[at];
    if (parameter.is_written && !arguments[at].array()->is_writable()) {
      fail(ErrorKind::value, "{}: argument '{}' is read-only, but is {}", program.name,
           parameter.name, parameter.is_output ? "an output" : "not declared const");
    }
  }
}

PreparedCall plan(KernelState& kernel, std::span<const Argument> arguments,
                  const LoopOptions& options, bool aliased) {
  const codegen::Program& program = kernel.program;
  const codegen::BoundCall call = bind_arguments(program, arguments, options);
  PreparedCall prepared;
  for (const codegen::Operand& operand : call.operands) prepared.dtypes.push_back(operand.dtype);
  if (!call.operands.empty()) prepared.result_shape = call.operands.back().shape;

  std::optional<LoadedLaunch> loaded =
      kernel.variants.load(call, options,
                           {.multiprocessors = kernel.engine->device().properties().multiprocessors,
                            .general = kernel.engine->settings().general_only,
                            .aliased = aliased});
  if (!loaded) return prepared;
  prepared.has_elements = true;
  prepared.hazards = codegen::find_hazards(program, call, static_cast<int>(arguments.size()));
  prepared.function = loaded->function.handle;
  prepared.bounds_fault = loaded->function.bounds_fault;
  prepared.geometry = {loaded->launch.grid, loaded->launch.block};
  prepared.scalars_in_memory = std::move(loaded->scalars_in_memory);
  prepared.block = std::move(loaded->launch.arguments);
  for (const std::size_t offset : prepared.block.offsets) {
    prepared.pointers.push_back(&prepared.block.bytes[offset]);
  }
  return prepared;
}

}  // namespace

codegen::BoundCall bind_arguments(const codegen::Program& program,
                                  std::span<const Argument> arguments, const LoopOptions& options) {
  std::vector<codegen::Operand> operands;
  operands.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    operands.push_back(
        argument.array() != nullptr
            ? operand_of(*argument.array())
            : codegen::Operand{.dtype = argument.scalar().dtype(), .is_scalar = true});
  }
  codegen::BoundCall call = codegen::bind(program, operands, options);
  check_writable(program, arguments);
  return call;
}

PreparedCall& prepare(KernelState& kernel, std::span<const Argument> arguments,
                      const LoopOptions& options, bool aliased) {
  // Planning afresh takes a few microseconds, so a full table is simply emptied.
  constexpr std::size_t capacity = 1024;
  static thread_local std::unordered_map<std::string, PreparedCall, KeyHash, std::equal_to<>> calls;

  if (arguments.size() > codegen::max_parameters)
    bind_arguments(kernel.program, arguments, options);  // Throws.
  const CallKey key(kernel, arguments, options, aliased);
  if (const auto found = calls.find(key.bytes()); found != calls.end()) return found->second;

  PreparedCall prepared = plan(kernel, arguments, options, aliased);
  if (calls.size() >= capacity) calls.clear();
  return calls.emplace(key.bytes(), std::move(prepared)).first->second;
}

}  // namespace kiln::detail
