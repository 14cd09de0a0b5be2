#pragma once

#include <kiln/function.hpp>

#include <span>

#include "engine/python/errors.hpp"

namespace kiln::python {

using Objects = std::span<PyObject* const>;

/// Null unless `value` is a traced value.
Expr* find_expr(nb::handle value);

/// Launches or traces the function, on the thread's stream unless one is given. The objects past
/// its inputs are outputs. A null result means that one of them is neither an array nor a number,
/// which only `may_decline` allows.
nb::object call_function(const Function& function, Objects objects, FunctionOptions& options,
                         nb::handle given_stream = {}, bool may_decline = false);

/// A copy of an array or a traced value in another dtype.
nb::object cast_to(nb::handle value, DType dtype, Casting rule = Casting::unsafe);

}  // namespace kiln::python
