// kiln.ArrayFunction: a ufunc, a built-in reduction or a fused function.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <kiln/inspect.hpp>
#include <kiln/numpy.hpp>

#include "engine/python/bindings.hpp"
#include "engine/python/function_call.hpp"
#include "engine/python/numpy.hpp"
#include "engine/python/vectorcall.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

class FunctionObject : public Vectorcall<FunctionObject> {
 public:
  explicit FunctionObject(Function function) : function_(std::move(function)) {}

  /// The caller keeps `body` in the instance's dictionary, where the garbage collector sees it.
  FunctionObject(nb::handle body, std::string name)
      : function_(fuse_variadic(
            FusedBody([this, body](std::span<const Expr> inputs) { return trace(body, inputs); }),
            std::move(name))) {}

  const Function& function() const { return function_; }

  nb::object operator()(const Call& call) const {
    FunctionOptions options;
    const auto input_count =
        static_cast<std::size_t>(function_.input_count().value_or(call.positional.size()));
    if (call.keyword_names == nullptr && call.positional.size() <= input_count) {
      return as_returned(call_function(function_, call.positional, options));
    }

    if (function_.kind() == Function::Kind::fused) {
      return as_returned(call_function(function_, call.positional, options, stream_of_fused(call)));
    }

    static const Keywords keywords("out", "dtype", "casting", "axis", "keepdims", "ddof", "stream");
    auto [out, dtype, rule, axis, keepdims, ddof, stream] = keywords.match(call, function_.name());
    Objects positional = call.positional;
    if (function_.kind() == Function::Kind::reduction && positional.size() > 1) {
      if (positional.size() > 2 || axis) {
        raise(PyExc_TypeError, "%s: takes an array and one axis argument; the rest go by keyword",
              function_.name().c_str());
      }
      axis = positional[1];
      positional = positional.first(1);
    }
    if (is_given(dtype)) options.dtype = to_dtype(dtype);
    if (is_given(rule)) options.casting = casting_named(nb::str(rule).c_str());
    if (is_given(axis)) options.axes = to_dims(axis);
    if (is_given(ddof)) options.ddof = to_integer(ddof);
    options.keepdims = keepdims && is_true(keepdims);
    if (!is_given(out)) return call_function(function_, positional, options, stream);

    if (positional.size() != input_count) {
      raise(PyExc_TypeError, "%s: takes %zu arguments beside out, but was given %zu",
            function_.name().c_str(), input_count, positional.size());
    }
    std::vector<PyObject*> objects(positional.begin(), positional.end());
    for (const nb::handle output :
         PyTuple_Check(out.ptr()) ? nb::borrow(out) : nb::make_tuple(out)) {
      objects.push_back(output.ptr());
    }
    return call_function(function_, objects, options, stream);
  }

  std::vector<Inspection> inspect(const nb::args& values, nb::handle axis,
                                  const std::string& arch) const {
    FunctionOptions options;
    if (is_given(axis)) options.axes = to_dims(axis);
    std::vector<Inspection> inspections;
    for (const FunctionStep& step : plan_function(function_, values, options).steps) {
      inspections.push_back(kiln::inspect(step.kernel, step.arguments, step.options, arch));
    }
    return inspections;
  }

 private:
  nb::handle stream_of_fused(const Call& call) const {
    static const Keywords keywords("stream");
    for (const nb::handle name : nb::borrow<nb::tuple>(call.keyword_names)) {
      if (name.equal(keywords.name(0))) continue;
      raise(PyExc_TypeError, "%s: a fused function takes its arguments by position, not as %U=",
            function_.name().c_str(), name.ptr());
    }
    return keywords.match(call, function_.name())[0];
  }

  std::vector<Expr> trace(nb::handle body, std::span<const Expr> inputs) {
    const TraceScope scope(inputs);
    nb::list arguments;
    for (const Expr& input : inputs) arguments.append(nb::cast(input, nb::rv_policy::copy));
    const nb::object returned = body(*arguments);
    const bool is_tuple = PyTuple_Check(returned.ptr()) || PyList_Check(returned.ptr());
    std::vector<Expr> results;
    for (const nb::handle result : is_tuple ? returned : nb::make_tuple(returned)) {
      const Expr* const expr = find_expr(result);
      if (expr == nullptr) {
        raise(PyExc_TypeError, "%s: must return values that it computes from its arguments, not %s",
              function_.name().c_str(), class_name(result));
      }
      results.push_back(*expr);
    }
    if (results.size() == 1) wraps_single_result_ = is_tuple;
    return results;
  }

  nb::object as_returned(nb::object result) const {
    return wraps_single_result_ && !PyTuple_Check(result.ptr()) ? nb::make_tuple(result)
                                                                : std::move(result);
  }

  Function function_;
  bool wraps_single_result_ = false;
};

}  // namespace

void bind_functions(nb::module_& module) {
  FunctionObject::bind(module, "ArrayFunction", "A ufunc, a reduction or a fused function.")
      .def(
          "__init__",
          [](nb::pointer_and_handle<FunctionObject> self, nb::handle body, std::string name) {
            nb::setattr(self.h, "_body", body);
            new (self.p) FunctionObject(body, std::move(name));
          },
          "body"_a, "name"_a)
      .def_static(
          "ufunc",
          [](std::string name, const std::vector<std::pair<std::string, std::string>>& loops,
             std::string operation, std::string preamble) {
            UfuncDefinition definition{
                std::move(name), {}, std::move(operation), std::move(preamble)};
            for (const auto& [types, code] : loops) definition.loops.push_back({types, code});
            return FunctionObject(ufunc(definition));
          },
          "name"_a, "loops"_a, "operation"_a, "preamble"_a)
      .def("inspect", &FunctionObject::inspect, "args"_a, "axis"_a = nb::none(), "arch"_a = "",
           "Each kernel that this call would launch, on `arch` or else on the device.")
      .def_prop_ro("name", [](const FunctionObject& self) { return self.function().name(); })
      .def("__repr__",
           [](const FunctionObject& self) {
             return "<kiln function " + self.function().name() + '>';
           })
      // It is a method wherever a class holds it, as a Python function is.
      .def(
          "__get__",
          [](nb::handle self, nb::handle instance, nb::handle /*owner*/) {
            return instance.is_none() ? nb::borrow(self)
                                      : checked(PyMethod_New(self.ptr(), instance.ptr()));
          },
          nb::arg().none(), nb::arg().none() = nb::none());

  nb::dict builtins;
  for (const auto& [name, function] : np::builtins()) {
    builtins[name.c_str()] = nb::cast(FunctionObject(function));
  }
  module.attr("builtins") = builtins;
}

}  // namespace kiln::python
