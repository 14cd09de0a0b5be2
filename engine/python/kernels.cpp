// The call of elementwise kernels and reductions. kiln/_kernels.py has their constructors.
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <kiln/inspect.hpp>

#include <limits>

#include "engine/python/bindings.hpp"
#include "engine/python/operands.hpp"
#include "engine/python/session.hpp"
#include "engine/python/vectorcall.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;
using Strings = std::vector<std::string>;

/// Definition is a variant, which nanobind would take apart.
struct BoxedDefinition {
  Definition value;
};

/// The positions that `slice` picks out of `size`, with a positive step: their order is free.
Slice ascending(const Slice& slice, std::int64_t size) {
  const auto [first, count] = slice.select(size);
  if (count == 0) return {0, 0};
  const std::int64_t last = first + (count - 1) * slice.step;
  return {std::min(first, last), std::max(first, last) + 1, std::abs(slice.step)};
}

std::int64_t first_array_size(std::span<const Argument> arguments) {
  const auto first = std::ranges::find_if(arguments, &Argument::array);
  return first == arguments.end() ? 0 : first->array()->size();
}

class KernelObject : public Vectorcall<KernelObject> {
 public:
  KernelObject(Kernel kernel, bool no_return, bool return_tuple) noexcept
      : kernel_(std::move(kernel)),
        name_(kernel_.name()),
        definition_(kernel_.definition()),
        parameters_(kernel_.parameters()),
        input_count_(std::ranges::count(parameters_, false, &ParameterInfo::is_output)),
        no_return_(no_return),
        return_tuple_(return_tuple) {}

  const Kernel& kernel() const { return kernel_; }

  nb::object operator()(const Call& call) const {
    return std::visit([&](const auto& kind) { return this->call_as(kind, call); }, definition_);
  }

  Inspection inspect(const nb::args& values, nb::handle axis, bool keepdims, nb::handle size,
                     const std::string& arch) const {
    CallOptions options;
    if (is_given(axis)) options.axes = to_dims(axis);
    if (is_given(size)) options.size = to_integer(size);
    options.keepdims = keepdims;
    const CallStream stream;
    Operands<Argument> operands(values.size(), stream);
    for (const nb::handle value : values) add(operands, value);
    std::vector<ArgumentSpec> specs;
    std::ranges::transform(operands.arguments(), std::back_inserter(specs), spec_of);
    return kiln::inspect(kernel_, specs, options, arch);
  }

 private:
  nb::object call_as(const ElementwiseDefinition& /*kind*/, const Call& call) const {
    static const Keywords keywords("size", "block_size", "stream");
    const auto [size, block_size, stream] = keywords.match(call, name_);
    CallOptions options;
    if (is_given(size)) options.size = to_integer(size);
    if (options.size == -1) options.size.reset();  // CuPy's way of giving none.
    if (is_given(block_size)) {
      options.block_size =
          std::clamp<std::int64_t>(to_integer(block_size), 0, std::numeric_limits<int>::max());
    }
    return launch(call.positional, {}, options, stream);
  }

  nb::object call_as(const ReductionDefinition& /*kind*/, const Call& call) const {
    static const Keywords keywords("axis", "keepdims", "out", "stream");
    const auto [axis, keepdims, out, stream] = keywords.match(call, name_);
    CallOptions options;
    if (is_given(axis)) options.axes = to_dims(axis);
    options.keepdims = keepdims && is_true(keepdims);
    return launch(call.positional, out, options, stream);
  }

  nb::object call_as(const PointerElementwiseDefinition& /*kind*/, const Call& call) const {
    static const Keywords keywords("range", "slice", "stream");
    const auto [range, slice, stream] = keywords.match(call, name_);
    if (is_given(range) && is_given(slice)) {
      raise(PyExc_TypeError, "%s: pass range or slice, not both", name_.c_str());
    }
    CallOptions options;
    if (is_given(range)) options.range = range_values(to_slice(range));
    return launch(call.positional, {}, options, stream, slice);
  }

  /// Unlike a slice, a range is the values of `i` themselves, and may pass the first array's end.
  Slice range_values(const Slice& range) const {
    const std::int64_t start = range.start.value_or(0);
    if (!range.stop || start < 0 || *range.stop < (range.step < 0 ? -1 : 0)) {
      raise(PyExc_ValueError, "%s: a range needs a stop, and cannot go below zero", name_.c_str());
    }
    if (range.step >= 0) return range;
    return ascending({start, *range.stop < 0 ? std::nullopt : range.stop, range.step},
                     std::min(start, std::numeric_limits<std::int64_t>::max() - 1) + 1);
  }

  nb::object call_as(const PointerReductionDefinition& /*kind*/, const Call& call) const {
    static const Keywords keywords("out", "stream", "allocator");
    const auto [out, stream, unused_allocator] = keywords.match(call, name_);
    CallOptions options;
    return launch(call.positional, out, options, stream);
  }

  nb::object launch(Objects positional, nb::handle out, CallOptions& options,
                    nb::handle given_stream, nb::handle slice = {}) const {
    PyObject* const out_object = out.ptr();
    Objects outputs = positional.subspan(std::min(input_count_, positional.size()));
    Objects keyword_outputs;
    if (is_given(out)) {
      check_only_inputs(positional);
      outputs = keyword_outputs = PyTuple_Check(out_object)
                                      ? Objects(PySequence_Fast_ITEMS(out_object), nb::len(out))
                                      : Objects(&out_object, 1);
    }

    const CallStream stream(given_stream);
    options.stream = stream.get();
    Operands<Argument> operands(positional.size() + keyword_outputs.size(), stream);
    for (PyObject* const value : positional) add(operands, value);
    for (PyObject* const value : keyword_outputs) add(operands, value);
    if (is_given(slice)) {
      options.range = ascending(to_slice(slice), first_array_size(operands.arguments()));
    }
    std::vector<Array> created = kernel_.launch(operands.arguments(), options);
    operands.finish();

    if (no_return_) return nb::none();
    if (created.empty()) {
      return pack(outputs, [](PyObject* given) { return nb::borrow(given); }, return_tuple_);
    }
    return pack(created, [](Array& array) { return to_python(std::move(array)); }, return_tuple_);
  }

  void check_only_inputs(Objects positional) const {
    if (positional.size() > input_count_) {
      raise(PyExc_ValueError, "%s: outputs were passed both by position and as out", name_.c_str());
    }
    if (positional.size() < input_count_) {
      raise(PyExc_TypeError, "%s: takes %zu inputs, not %zu", name_.c_str(), input_count_,
            positional.size());
    }
  }

  void add(Operands<Argument>& operands, nb::handle value) const {
    const std::size_t position = operands.arguments().size();
    if (position >= parameters_.size()) {
      operands.add(Argument());  // The engine words the complaint about the count.
      return;
    }
    const ParameterInfo& parameter = parameters_[position];
    if (!operands.add(value, parameter.is_written)) {
      raise(PyExc_TypeError, "%s: argument '%s' must be an array or a number, not %s",
            name_.c_str(), parameter.name.c_str(), class_name(value));
    }
  }

  Kernel kernel_;
  const std::string& name_;
  const Definition& definition_;
  const std::vector<ParameterInfo>& parameters_;
  std::size_t input_count_;
  bool no_return_;
  bool return_tuple_;
};

/// Builds a definition from its fields, in the order of their declaration.
template <typename Kind, typename... Fields>
BoxedDefinition define(Fields... fields) {
  return {Kind{std::move(fields)...}};
}

void bind_definitions(nb::module_& module) {
  using Text = std::string;
  nb::class_<BoxedDefinition>(module, "Definition", nb::is_final())
      .def_static("elementwise",
                  define<ElementwiseDefinition, Text, Text, Text, Text, Text, Text, Text, Strings>,
                  "name"_a, "in_params"_a, "out_params"_a, "operation"_a, "preamble"_a,
                  "loop_prep"_a, "after_loop"_a, "options"_a)
      .def_static("reduction",
                  define<ReductionDefinition, Text, Text, Text, Text, Text, Text, Text, Text, Text,
                         Strings>,
                  "name"_a, "in_params"_a, "out_params"_a, "map_expr"_a, "reduce_expr"_a,
                  "post_map_expr"_a, "identity"_a, "reduce_type"_a, "preamble"_a, "options"_a)
      .def_static("pointer_elementwise",
                  define<PointerElementwiseDefinition, Text, Text, Text, Text, Text, Text, Strings>,
                  "name"_a, "arguments"_a, "operation"_a, "preamble"_a, "loop_prep"_a,
                  "after_loop"_a, "options"_a)
      .def_static(
          "pointer_reduction",
          [](Text name, nb::handle dtype_out, Text neutral, Text reduce_expr, Text map_expr,
             Text arguments, Text preamble, Strings options) {
            return BoxedDefinition{PointerReductionDefinition{
                std::move(name), to_dtype(dtype_out), std::move(neutral), std::move(reduce_expr),
                std::move(map_expr), std::move(arguments), std::move(preamble),
                std::move(options)}};
          },
          "name"_a, "dtype_out"_a, "neutral"_a, "reduce_expr"_a, "map_expr"_a, "arguments"_a,
          "preamble"_a, "options"_a);
}

}  // namespace

void bind_kernels(nb::module_& module) {
  bind_definitions(module);

  nb::class_<ParameterInfo>(module, "ParameterInfo", "One parameter of a kernel.", nb::is_final())
      .def_ro("name", &ParameterInfo::name)
      .def_ro("type", &ParameterInfo::type)
      .def_ro("raw", &ParameterInfo::is_raw)
      .def_ro("is_output", &ParameterInfo::is_output);

  KernelObject::bind(module, "Kernel", "What ElementwiseKernel and ReductionKernel share.")
      .def(
          "__init__",
          [](KernelObject* self, const BoxedDefinition& definition, bool no_return,
             bool return_tuple) {
            new (self) KernelObject(engine().kernel(definition.value), no_return, return_tuple);
          },
          "definition"_a, "no_return"_a, "return_tuple"_a)
      .def("inspect", &KernelObject::inspect, "args"_a, "axis"_a = nb::none(), "keepdims"_a = false,
           "size"_a = nb::none(), "arch"_a = "",
           "What this call would launch, on `arch` or else on the device. It runs nothing.")
      .def_prop_ro("name", [](const KernelObject& self) { return self.kernel().name(); })
      .def_prop_ro("params", [](const KernelObject& self) {
        return nb::tuple(nb::cast(self.kernel().parameters(), nb::rv_policy::copy));
      });
}

}  // namespace kiln::python
