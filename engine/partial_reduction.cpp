#include "engine/partial_reduction.hpp"

#include <limits>

#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/dispatch.hpp"
#include "engine/kernel_state.hpp"

namespace kiln::detail {
namespace {

bool is_wide(PartialReduction::Sizes sizes) {
  return sizes.inputs > std::numeric_limits<std::int32_t>::max();
}

Scalar zero_of(DType dtype) { return Scalar(false).to(dtype); }

std::vector<DType> dtypes_of(const codegen::BoundCall& call) {
  std::vector<DType> dtypes;
  std::ranges::transform(call.operands, std::back_inserter(dtypes), &codegen::Operand::dtype);
  return dtypes;
}

const DerivedKernels& derive(KernelState& kernel, const std::vector<DType>& dtypes, bool wide) {
  std::string key(1, wide ? 'w' : 'n');
  for (const DType dtype : dtypes) key += static_cast<char>(dtype);
  return kernel.derived(key, [&] {
    const ReductionParts parts{kernel.definition, kernel.program,
                               dtypes[kernel.program.input_count], wide};
    DerivedKernels derived{std::make_shared<KernelState>(kernel.engine, parts.part()),
                           std::make_shared<KernelState>(kernel.engine, parts.finish()),
                           size_of(codegen::default_accumulator(parts.first_output))};
    if (kernel.program.code.reduce_type.empty()) return derived;

    KernelState measure(kernel.engine, parts.measure());
    std::vector<Argument> types;
    std::ranges::transform(dtypes, std::back_inserter(types), zero_of);
    CallOptions one_element;
    one_element.size = 1;
    derived.total_bytes = dispatch(measure, types, one_element)[0].item().as<std::int64_t>();
    return derived;
  });
}

Array first_bytes(const Array& totals) { return totals.index({Ellipsis{}, 0}); }

}  // namespace

PartialReduction::PartialReduction(KernelState& kernel, const codegen::BoundCall& call, Sizes sizes)
    : program_(kernel.program),
      dtypes_(dtypes_of(call)),
      sizes_(sizes),
      kernels_(derive(kernel, dtypes_, is_wide(sizes))) {}

std::int64_t PartialReduction::total_bytes() const { return kernels_.total_bytes; }

Dims PartialReduction::totals_shape(std::int64_t parts, const Dims& result) const {
  Dims shape{parts};
  for (const std::int64_t extent : result) shape.push_back(extent);
  shape.push_back(total_bytes());
  return shape;
}

/// With the arrays of its type gone, a scalar may be what binds a placeholder.
Scalar PartialReduction::converted(int parameter, const Argument& argument) const {
  return convert_argument(program_, parameter, argument.scalar(), dtypes_[parameter]);
}

void PartialReduction::add_positions(std::vector<Argument>& arguments, Origin origin) const {
  arguments.insert(arguments.end(), {origin.term, origin.output, sizes_.inputs, sizes_.outputs});
}

void PartialReduction::reduce(std::span<const Argument> inputs, const CallOptions& options,
                              const Array& totals, std::int64_t part, Origin origin,
                              bool accumulate) const {
  std::vector<Argument> arguments;
  arguments.reserve(program_.parameters.size());
  for (int at = 0; at < program_.input_count; ++at) {
    arguments.push_back(inputs[at].array() != nullptr ? inputs[at] : converted(at, inputs[at]));
  }
  Array output = first_bytes(totals).index({part});
  if (program_.is_pointer_form) {
    if (accumulate) fail(ErrorKind::value, "{}: its parts cannot share a total", program_.name);
    output = Access::reinterpret(output, codegen::default_accumulator(dtypes_.back()));
  } else {
    for (int at = program_.input_count; at < program_.parameter_count(); ++at) {
      arguments.emplace_back(zero_of(dtypes_[at]));
    }
    add_positions(arguments, origin);
    arguments.emplace_back(accumulate);
  }
  arguments.emplace_back(output);
  dispatch(*kernels_.part, arguments, options);
}

std::vector<Array> PartialReduction::finish(const Array& totals,
                                            std::span<const Argument> arguments,
                                            const Stream* stream, std::int64_t first_output) const {
  std::vector<Argument> passed;
  for (int at = 0; at < program_.input_count; ++at) {
    if (arguments[at].array() == nullptr) {
      passed.emplace_back(converted(at, arguments[at]));
    } else {
      const bool is_raw = program_.parameters[at].passing == codegen::Passing::raw;
      passed.push_back(is_raw ? arguments[at] : zero_of(dtypes_[at]));
    }
  }
  add_positions(passed, {.output = first_output});
  const Array parts = first_bytes(totals);
  passed.emplace_back(parts);
  std::ranges::copy(arguments.subspan(program_.input_count), std::back_inserter(passed));
  // PyCUDA's form takes any output of one element.
  Array one_value;
  if (program_.is_pointer_form && std::ssize(arguments) > program_.input_count) {
    passed.back() = one_value = arguments.back().array()->reshape({});
  }

  CallOptions options;
  options.axes = Dims{0};
  options.stream = stream;
  return dispatch(*kernels_.finish, passed, options);
}

}  // namespace kiln::detail
