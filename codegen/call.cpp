#include "codegen/call.hpp"

#include <algorithm>

#include "codegen/bind_types.hpp"
#include "core/limits.hpp"

namespace kiln::codegen {
namespace {

/// The extent on the axis `from_end` places before the last; 1 if there is no such axis.
std::int64_t trailing_extent(const Dims& shape, int from_end) {
  return from_end < shape.size() ? shape[shape.size() - 1 - from_end] : 1;
}

bool is_fortran_contiguous(Operand operand) {
  std::ranges::reverse(operand.shape);
  std::ranges::reverse(operand.strides);
  return is_c_contiguous(operand.shape, operand.strides, size_of(operand.dtype));
}

class ShapeBinder {
 public:
  ShapeBinder(const Program& program, std::span<const Operand> arguments,
              const LoopOptions& options)
      : program_(program), arguments_(arguments), options_(options) {}

  /// Fills in the loop, and returns the shape of the outputs.
  Dims bind(BoundCall& call) const {
    check_options();
    for (const Operand& argument : arguments_) limits::check_span(argument.shape, argument.strides);
    call.loop_shape = program_.is_pointer_form ? pointer_loop(call) : broadcast_loop();
    element_count(call.loop_shape);
    call.reduced = reduced_axes(call.loop_shape.size());

    Dims result;
    for (int axis = 0; axis < call.loop_shape.size(); ++axis) {
      if (!call.reduced[axis]) result.push_back(call.loop_shape[axis]);
      if (call.reduced[axis] && options_.keepdims) result.push_back(1);
    }
    check_outputs(result);
    if (program_.is_reduction && program_.code.identity.empty() &&
        element_count(call.loop_shape) == 0 && element_count(result) > 0) {
      fail(ErrorKind::value, "{}: cannot reduce an empty axis with no identity", program_.name);
    }
    return result;
  }

 private:
  const std::string& name(int at) const { return program_.parameters[at].name; }
  int count() const { return static_cast<int>(arguments_.size()); }

  void check_options() const {
    const auto allow = [&](std::string_view option, bool given, bool allowed) {
      if (given && !allowed) {
        fail(ErrorKind::type, "{}: this kind of kernel takes no '{}'", program_.name, option);
      }
    };
    const bool has_axes = program_.is_reduction && !program_.is_pointer_form;
    allow("axis", options_.axes.has_value(), has_axes);
    allow("keepdims", options_.keepdims, has_axes);
    allow("size", options_.size.has_value(), !program_.is_reduction && !program_.is_pointer_form);
    allow("block_size", options_.block_size.has_value(), !program_.is_reduction);
    allow("range", options_.range.has_value(), program_.is_pointer_form);
    if (options_.block_size && (*options_.block_size < 1 || *options_.block_size > 1024)) {
      fail(ErrorKind::value, "{}: block_size is {}, but must be from 1 to 1024", program_.name,
           *options_.block_size);
    }
    if (options_.size && *options_.size < 0) {
      fail(ErrorKind::value, "{}: size is {}, but cannot be negative", program_.name,
           *options_.size);
    }
  }

  Dims broadcast_loop() const {
    std::vector<int> arrays;
    for (int at = 0; at < (program_.is_reduction ? program_.input_count : count()); ++at) {
      if (program_.parameters[at].passing == Passing::plain && !arguments_[at].is_scalar) {
        arrays.push_back(at);
      }
    }
    if (!arrays.empty() && options_.size) {
      fail(ErrorKind::value, "{}: size cannot be given, since argument '{}' decides it",
           program_.name, name(arrays.front()));
    }
    if (!arrays.empty()) return broadcast(arrays);
    if (options_.size) return {*options_.size};
    fail(ErrorKind::value, "{}: no plain array decides the loop{}", program_.name,
         program_.is_reduction ? "" : ", so size must be given");
  }

  Dims broadcast(const std::vector<int>& arrays) const {
    int rank = 0;
    for (const int at : arrays) rank = std::max(rank, arguments_[at].shape.size());
    Dims shape = Dims::filled(rank, 1);
    for (int from_end = 0; from_end < rank; ++from_end) {
      std::optional<int> decider;
      for (const int at : arrays) {
        const std::int64_t extent = trailing_extent(arguments_[at].shape, from_end);
        if (extent == 1) continue;
        if (decider && extent != shape[rank - 1 - from_end]) {
          fail(ErrorKind::value,
               "{}: argument '{}' has shape {}, which does not broadcast with '{}' of shape {}",
               program_.name, name(at), to_string(arguments_[at].shape), name(*decider),
               to_string(arguments_[*decider].shape));
        }
        decider = at;
        shape[rank - 1 - from_end] = extent;
      }
    }
    return shape;
  }

  /// Pointers pair elements by their place in memory, which only works if the orders agree.
  int check_pointers() const {
    std::optional<int> first;
    for (int at = 0; at < program_.input_count; ++at) {
      const Operand& array = arguments_[at];
      if (array.is_scalar) continue;
      if (!is_c_contiguous(array.shape, array.strides, size_of(array.dtype)) &&
          !is_fortran_contiguous(array)) {
        fail(ErrorKind::layout, "{}: argument '{}' is not contiguous", program_.name, name(at));
      }
      for (int other = 0; other < at; ++other) {
        const Operand& earlier = arguments_[other];
        if (!earlier.is_scalar && earlier.shape == array.shape &&
            is_fortran_contiguous(earlier) != is_fortran_contiguous(array)) {
          fail(ErrorKind::layout,
               "{}: one of arguments '{}' and '{}' is in C order, and one in F order",
               program_.name, name(other), name(at));
        }
      }
      if (!first) first = at;
    }
    return *first;
  }

  Dims pointer_loop(BoundCall& call) const {
    const std::int64_t size = element_count(arguments_[check_pointers()].shape);
    Slice range = options_.range.value_or(Slice{});
    if (range.step <= 0) {
      fail(ErrorKind::value, "{}: the step of a range must be positive", program_.name);
    }
    for (std::optional<std::int64_t>* bound : {&range.start, &range.stop}) {
      if (bound->value_or(0) < 0) *bound = std::max<std::int64_t>(**bound + size, 0);
    }
    if (range.stop > limits::max_span) {
      fail(ErrorKind::value, "{}: a range that stops at {} reaches past any memory", program_.name,
           *range.stop);
    }
    const auto [first, length] = range.select(range.stop.value_or(size));
    call.first = first;
    call.step = length > 1 ? range.step : 1;

    const std::int64_t needed = length == 0 ? 0 : first + (length - 1) * call.step + 1;
    for (int at = 0; at < program_.input_count; ++at) {
      const std::int64_t held = element_count(arguments_[at].shape);
      const bool reads_all = program_.usage.only_at_i && !program_.usage.branches &&
                             std::ranges::binary_search(program_.usage.identifiers, name(at));
      if (!arguments_[at].is_scalar && reads_all && held < needed) {
        fail(ErrorKind::value, "{}: argument '{}' has {} elements, but the loop needs {}",
             program_.name, name(at), held, needed);
      }
    }
    return {length};
  }

  std::vector<bool> reduced_axes(int rank) const {
    std::vector<bool> reduced(rank, program_.is_reduction && !options_.axes);
    for (const std::int64_t axis : options_.axes.value_or(Dims{})) {
      if (axis < -rank || axis >= rank) {
        fail(ErrorKind::axis, "{}: axis {} is out of range for inputs of rank {}", program_.name,
             axis, rank);
      }
      const std::int64_t index = axis < 0 ? axis + rank : axis;
      if (reduced[index])
        fail(ErrorKind::value, "{}: axis {} is given twice", program_.name, index);
      reduced[index] = true;
    }
    return reduced;
  }

  void check_outputs(const Dims& result) const {
    for (int at = program_.input_count; at < program_.parameter_count(); ++at) {
      const bool is_raw = program_.parameters[at].passing == Passing::raw;
      if (at >= count() && is_raw && !options_.size) {
        fail(ErrorKind::value, "{}: raw output '{}' must be passed, unless size is given",
             program_.name, name(at));
      }
      if (at < count() && !is_raw) check_output(at, result);
    }
  }

  void check_output(int at, const Dims& result) const {
    const Operand& output = arguments_[at];
    const bool one_value = program_.is_pointer_form && element_count(output.shape) == 1;
    if (output.shape != result && !one_value) {
      fail(ErrorKind::value, "{}: output '{}' has shape {}, but the result has shape {}",
           program_.name, name(at), to_string(output.shape), to_string(result));
    }
    for (int axis = 0; axis < output.shape.size() && element_count(result) > 0; ++axis) {
      if (output.shape[axis] > 1 && output.strides[axis] == 0) {
        fail(ErrorKind::value, "{}: output '{}' is a broadcast view, whose elements share memory",
             program_.name, name(at));
      }
    }
  }

  const Program& program_;
  std::span<const Operand> arguments_;
  const LoopOptions& options_;
};

}  // namespace

BoundCall bind(const Program& program, std::span<const Operand> arguments,
               const LoopOptions& options) {
  const std::vector<DType> dtypes = bind_types(program, arguments);
  BoundCall call;
  const Dims result = ShapeBinder(program, arguments, options).bind(call);
  call.operands.reserve(dtypes.size());
  call.operands.assign(arguments.begin(), arguments.end());
  for (std::size_t at = 0; at < dtypes.size(); ++at) {
    if (at >= arguments.size()) {
      call.operands.push_back({.shape = result, .strides = c_strides(result, size_of(dtypes[at]))});
    }
    call.operands[at].dtype = dtypes[at];
  }
  return call;
}

Dims broadcast_strides(const Operand& operand, const Dims& shape) {
  Dims strides = Dims::filled(shape.size(), 0);
  const int added = shape.size() - operand.shape.size();
  for (int axis = 0; axis < operand.shape.size(); ++axis) {
    if (operand.shape[axis] == shape[added + axis]) strides[added + axis] = operand.strides[axis];
  }
  return strides;
}

}  // namespace kiln::codegen
