// Calls a Function on Python's objects.
#pragma once

#include <kiln/function.hpp>

#include <span>

#include "engine/python/convert.hpp"

namespace kiln::python {

/// Null unless `value` is a traced value.
Expr* find_expr(nb::handle value);

/// Marks the time for which this thread runs a fused function's body on `inputs`.
class TraceScope {
 public:
  explicit TraceScope(std::span<const Expr> inputs);
  TraceScope(const TraceScope&) = delete;
  TraceScope& operator=(const TraceScope&) = delete;
  ~TraceScope();

 private:
  const Expr* outer_;
};

/// Launches or traces the function, on the thread's stream unless one is given. The objects past
/// its inputs are outputs. A null result means that one of them is neither an array nor a number,
/// which only `may_decline` allows.
nb::object call_function(const Function& function, Objects objects, FunctionOptions& options,
                         nb::handle given_stream = {}, bool may_decline = false);

/// What a call on these values would launch.
FunctionPlan plan_function(const Function& function, const nb::args& values,
                           const FunctionOptions& options);

/// A copy of an array or a traced value in another dtype.
nb::object cast_to(nb::handle value, DType dtype, Casting rule = Casting::unsafe);

}  // namespace kiln::python
