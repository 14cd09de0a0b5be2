// What arrays and traced values have in common: NumPy's operators and methods.
#include <nanobind/stl/string_view.h>
#include <kiln/numpy.hpp>

#include "engine/python/array.hpp"
#include "engine/python/bindings.hpp"
#include "engine/python/convert.hpp"
#include "engine/python/function_call.hpp"
#include "engine/python/indexing.hpp"
#include "engine/python/numpy.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

PyTypeObject* expr_type = nullptr;

/// The stem of a special method's name, and the built-in behind it.
using Operator = std::pair<std::string, const char*>;

template <typename... Handles>
nb::object operate(const Function& function, Handles... operands) {
  FunctionOptions options;
  nb::object result = call_function(function, std::array{operands.ptr()...}, options, {}, true);
  return result ? std::move(result) : nb::not_implemented();
}

nb::object update(const Function& function, nb::handle self, nb::handle other) {
  Expr* const expr = find_expr(self);
  if (expr == nullptr) return operate(function, self, other, self);
  nb::object result = operate(function, self, other);
  const Expr* const value = find_expr(result);
  if (value == nullptr || expr->is_number()) return result;
  expr->update(*value);
  return nb::borrow(self);
}

template <typename Type>
void bind_operators(nb::class_<Type> type) {
  const auto define = [&](const std::string& stem, auto method) {
    type.def(("__" + stem + "__").c_str(), method, nb::arg().none());
  };
  for (const auto& [stem, name] : std::initializer_list<Operator>{{"add", "add"},
                                                                  {"sub", "subtract"},
                                                                  {"mul", "multiply"},
                                                                  {"truediv", "divide"},
                                                                  {"floordiv", "floor_divide"},
                                                                  {"mod", "remainder"},
                                                                  {"pow", "power"},
                                                                  {"divmod", "divmod"},
                                                                  {"and", "bitwise_and"},
                                                                  {"or", "bitwise_or"},
                                                                  {"xor", "bitwise_xor"},
                                                                  {"lshift", "left_shift"},
                                                                  {"rshift", "right_shift"}}) {
    const Function* const f = &np::builtin(name);
    define(stem, [f](nb::handle self, nb::handle other) { return operate(*f, self, other); });
    define("r" + stem, [f](nb::handle self, nb::handle other) { return operate(*f, other, self); });
    if (stem == "divmod") continue;
    define("i" + stem, [f](nb::handle self, nb::handle other) { return update(*f, self, other); });
  }
  // Declining would make `==` compare identities.
  for (const auto& [stem, name] : std::initializer_list<Operator>{{"eq", "equal"},
                                                                  {"ne", "not_equal"},
                                                                  {"lt", "less"},
                                                                  {"le", "less_equal"},
                                                                  {"gt", "greater"},
                                                                  {"ge", "greater_equal"}}) {
    define(stem, [f = &np::builtin(name)](nb::handle self, nb::handle other) {
      FunctionOptions options;
      return call_function(*f, std::array{self.ptr(), other.ptr()}, options);
    });
  }
  for (const auto& [stem, name] : std::initializer_list<Operator>{
           {"neg", "negative"}, {"pos", "positive"}, {"abs", "absolute"}, {"invert", "invert"}}) {
    type.def(("__" + stem + "__").c_str(),
             [f = &np::builtin(name)](nb::handle self) { return operate(*f, self); });
  }
  type.attr("__hash__") = nb::none();
  // NumPy's scalars then leave `scalar * array` to the array.
  type.attr("__array_ufunc__") = nb::none();
}

/// Either bound may be None.
nb::object clip(nb::handle value, nb::handle low, nb::handle high, nb::handle out,
                nb::handle stream) {
  const Function& above_low = is_given(high) ? np::clip : np::maximum;
  const Function& without_low = is_given(high) ? np::minimum : np::copy;
  std::array<PyObject*, 4> objects{value.ptr()};
  std::size_t count = 1;
  for (const nb::handle object : {low, high, out}) {
    if (is_given(object)) objects[count++] = object.ptr();
  }
  FunctionOptions options;
  return call_function(is_given(low) ? above_low : without_low, {objects.data(), count}, options,
                       stream);
}

void bind_clip(auto& scope, const auto&... parameters) {
  scope.def("clip", clip, parameters..., "out"_a = nb::none(), nb::kw_only(),
            "stream"_a = nb::none(),
            "Limits the values to a range, either end of which may be None.");
}

template <typename Type>
void bind_methods(nb::class_<Type> type, nb::handle builtins) {
  for (const char* name : {"sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax",
                           "any", "all", "conj"}) {
    type.attr(name) = builtins[name];
  }
  bind_clip(type, "min"_a = nb::none(), "max"_a = nb::none());
  type.def(
      "astype",
      [](nb::handle self, nb::handle dtype, std::string_view rule, bool copy) {
        const DType wanted = to_dtype(dtype);
        if (!copy && nb::cast<const Type&>(self).dtype() == wanted) return nb::borrow(self);
        return cast_to(self, wanted, casting_named(rule));
      },
      "dtype"_a, nb::kw_only(), "casting"_a = "unsafe", "copy"_a = true,
      "A copy in another dtype.");
}

nb::tuple shape_of(const Expr& expr) {
  nb::list extents;
  for (int axis = 0; axis < expr.rank(); ++axis) extents.append(expr.extent(axis));
  return nb::tuple(extents);
}

/// An array's parts are views, so neither they nor the whole may then be updated in place.
Expr part_of(const Expr& expr, const Function& part) {
  if (expr.is_number()) return part(expr);
  return part(expr.index({Ellipsis{}})).index({Ellipsis{}});
}

nb::class_<Expr> bind_expr(nb::module_& module) {
  nb::class_<Expr> type(module, "Expr", "Stands for a value while a fused function is traced.",
                        nb::is_final());
  expr_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  type.def_prop_ro("dtype", [](const Expr& self) { return numpy_dtype(self.dtype()); })
      .def_prop_ro("ndim", &Expr::rank)
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("size", [](const Expr& self) { return self.size(); })
      .def("copy", [](const Expr& self) { return np::copy(self); })
      .def("__array__",
           [](const Expr& /*self*/, const nb::args&, const nb::kwargs&) {
             raise(PyExc_TypeError,
                   "a traced value has no elements to make an array from: a fused function can "
                   "use only ufuncs, reductions and numbers");
           })
      .def_prop_ro("real", [](const Expr& self) { return part_of(self, np::real); })
      .def_prop_ro("imag", [](const Expr& self) { return part_of(self, np::imag); })
      .def(
          "__getitem__",
          [](const Expr& self, nb::handle key) { return self.index(to_subscripts(key)); },
          nb::arg().none());
  for (const char* name :
       {"__bool__", "__int__", "__float__", "__index__", "__iter__", "__len__"}) {
    type.def(name, [](const Expr& /*self*/) {
      raise(PyExc_TypeError,
            "a traced value is not known while its function is fused, so Python cannot branch on "
            "it or use it as a number: choose between values with kiln.where");
    });
  }
  return type;
}

}  // namespace

Expr* find_expr(nb::handle value) {
  const bool found = Py_IS_TYPE(value.ptr(), expr_type) && nb::inst_ready(value);
  return found ? nb::inst_ptr<Expr>(value) : nullptr;
}

void bind_operators(nb::module_& module) {
  const auto arrays = nb::borrow<nb::class_<Array>>(nb::handle(array_type));
  const nb::class_<Expr> exprs = bind_expr(module);
  bind_clip(module, "a"_a, "a_min"_a = nb::none(), "a_max"_a = nb::none());
  bind_operators(arrays);
  bind_operators(exprs);
  bind_methods(arrays, module.attr("builtins"));
  bind_methods(exprs, module.attr("builtins"));
}

}  // namespace kiln::python
