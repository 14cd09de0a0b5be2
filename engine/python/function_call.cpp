#include "engine/python/function_call.hpp"

#include <kiln/numpy.hpp>

#include <utility>

#include "engine/python/operands.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

/// NumPy's scalars derive from Python's, but have a dtype of their own.
bool is_weak(PyObject* value) {
  return PyFloat_CheckExact(value) || PyLong_CheckExact(value) || PyBool_Check(value) ||
         PyComplex_CheckExact(value);
}

bool add_term(Operands<Term>& terms, PyObject* value, bool is_output) {
  if (is_weak(value)) {
    terms.add(Term::weak(*to_scalar(value)));
  } else if (const Expr* const expr = find_expr(value)) {
    terms.add(*expr);
  } else {
    return terms.add(value, is_output);
  }
  return true;
}

[[noreturn]] void refuse(const Function& function, nb::handle value) {
  raise(PyExc_TypeError, "%s: an argument must be an array or a number, not %s",
        function.name().c_str(), class_name(value));
}

DType dtype_of_term(const Term& term) {
  if (term.expr() != nullptr) return term.expr()->dtype();
  return term.array() != nullptr ? term.array()->dtype() : term.scalar().dtype();
}

/// An integer beyond 64 bits has become a real. Only a quotient or a comparison may take it so
/// where all the inputs are integers.
void check_wide_integers(const Function& function, Objects inputs, std::span<const Term> terms) {
  PyObject* wide = nullptr;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const DTypeKind kind = kind_of(dtype_of_term(terms[at]));
    if (kind != DTypeKind::real && kind != DTypeKind::complex) continue;
    if (!PyLong_Check(inputs[at])) return;
    wide = inputs[at];
  }
  constexpr std::array tolerant{"divide",     "equal",   "not_equal",    "less",
                                "less_equal", "greater", "greater_equal"};
  if (wide == nullptr || std::ranges::count(tolerant, function.name()) > 0) return;
  raise(PyExc_OverflowError, "%s: %R is out of range for any integer dtype",
        function.name().c_str(), wide);
}

/// An argument of the fused function that this thread is tracing, if there is one.
thread_local const Expr* current_trace = nullptr;

/// Nothing unless the call belongs to a trace, as one on numbers alone does: `sqrt(2 / pi)`.
std::optional<std::vector<Expr>> try_trace(const Function& function, std::span<const Term> terms,
                                           const FunctionOptions& options) {
  if (std::ranges::any_of(terms, &Term::expr)) return function.trace(terms, options);
  if (terms.empty() || std::ranges::any_of(terms, &Term::array) || current_trace == nullptr) {
    return std::nullopt;
  }
  const Expr first = current_trace->constant(terms.front());
  std::vector<Term> anchored(terms.begin(), terms.end());
  anchored.front() = first;
  return function.trace(anchored, options);
}

}  // namespace

TraceScope::TraceScope(std::span<const Expr> inputs)
    : outer_(std::exchange(current_trace, inputs.empty() ? nullptr : inputs.data())) {}

TraceScope::~TraceScope() { current_trace = outer_; }

nb::object call_function(const Function& function, Objects objects, FunctionOptions& options,
                         nb::handle given_stream, bool may_decline) {
  const CallStream stream(given_stream);
  const std::size_t input_count =
      std::min<std::size_t>(function.input_count().value_or(objects.size()), objects.size());
  Operands<Term> terms(objects.size(), stream);
  for (std::size_t at = 0; at < objects.size(); ++at) {
    if (add_term(terms, objects[at], at >= input_count)) continue;
    if (may_decline) return {};
    refuse(function, objects[at]);
  }
  check_wide_integers(function, objects.first(input_count), terms.arguments());
  if (auto traced = try_trace(function, terms.arguments(), options)) {
    return pack(*traced, [](Expr& expr) { return nb::cast(std::move(expr)); });
  }
  options.stream = stream.get();
  options.engine = &engine();
  std::vector<Array> results = function.launch(terms.arguments(), options);
  terms.finish();
  if (objects.size() > input_count) {
    return pack(objects.subspan(input_count), [](PyObject* given) { return nb::borrow(given); });
  }
  return pack(results, [](Array& array) { return to_python(std::move(array)); });
}

nb::object cast_to(nb::handle value, DType dtype, Casting rule) {
  FunctionOptions options;
  options.dtype = dtype;
  options.casting = rule;
  return call_function(np::copy, std::array{value.ptr()}, options);
}

FunctionPlan plan_function(const Function& function, const nb::args& values,
                           const FunctionOptions& options) {
  const CallStream stream;
  Operands<Term> terms(values.size(), stream);
  std::vector<ArgumentSpec> specs;
  for (const nb::handle value : values) {
    if (find_expr(value) || !add_term(terms, value.ptr(), false)) refuse(function, value);
    specs.push_back(spec_of(terms.arguments().back()));
  }
  return function.plan(engine(), specs, options);
}

}  // namespace kiln::python
