// A small array layer under NumPy's names. Most of it takes an Array or an Expr alike.
#pragma once

#include <kiln/function.hpp>

namespace kiln::np {

/// Every built-in function, by each of its names.
KILN_API const std::vector<std::pair<std::string, Function>>& builtins();
/// Throws a value error, with a suggestion, if there is none of that name.
KILN_API const Function& builtin(std::string_view name);

/// What `take` does with an index out of range.
enum class TakeMode : std::uint8_t { raise, wrap, clip };

// Ufuncs.
inline const Function& abs = builtin("abs");
inline const Function& absolute = builtin("absolute");
inline const Function& add = builtin("add");
inline const Function& arccos = builtin("arccos");
inline const Function& arccosh = builtin("arccosh");
inline const Function& arcsin = builtin("arcsin");
inline const Function& arcsinh = builtin("arcsinh");
inline const Function& arctan = builtin("arctan");
inline const Function& arctan2 = builtin("arctan2");
inline const Function& arctanh = builtin("arctanh");
inline const Function& bitwise_and = builtin("bitwise_and");
inline const Function& bitwise_or = builtin("bitwise_or");
inline const Function& bitwise_xor = builtin("bitwise_xor");
inline const Function& cbrt = builtin("cbrt");
inline const Function& ceil = builtin("ceil");
inline const Function& clip = builtin("clip");
inline const Function& conjugate = builtin("conjugate");
inline const Function& copy = builtin("copy");
inline const Function& copysign = builtin("copysign");
inline const Function& cos = builtin("cos");
inline const Function& cosh = builtin("cosh");
inline const Function& deg2rad = builtin("deg2rad");
inline const Function& divide = builtin("divide");
inline const Function& divmod = builtin("divmod");
inline const Function& equal = builtin("equal");
inline const Function& exp = builtin("exp");
inline const Function& exp2 = builtin("exp2");
inline const Function& expm1 = builtin("expm1");
inline const Function& fabs = builtin("fabs");
inline const Function& floor = builtin("floor");
inline const Function& floor_divide = builtin("floor_divide");
inline const Function& fmax = builtin("fmax");
inline const Function& fmin = builtin("fmin");
inline const Function& fmod = builtin("fmod");
inline const Function& greater = builtin("greater");
inline const Function& greater_equal = builtin("greater_equal");
inline const Function& hypot = builtin("hypot");
inline const Function& imag = builtin("imag");
inline const Function& invert = builtin("invert");
inline const Function& isfinite = builtin("isfinite");
inline const Function& isinf = builtin("isinf");
inline const Function& isnan = builtin("isnan");
inline const Function& left_shift = builtin("left_shift");
inline const Function& less = builtin("less");
inline const Function& less_equal = builtin("less_equal");
inline const Function& log = builtin("log");
inline const Function& log10 = builtin("log10");
inline const Function& log1p = builtin("log1p");
inline const Function& log2 = builtin("log2");
inline const Function& logaddexp = builtin("logaddexp");
inline const Function& logical_and = builtin("logical_and");
inline const Function& logical_not = builtin("logical_not");
inline const Function& logical_or = builtin("logical_or");
inline const Function& logical_xor = builtin("logical_xor");
inline const Function& maximum = builtin("maximum");
inline const Function& minimum = builtin("minimum");
inline const Function& multiply = builtin("multiply");
inline const Function& negative = builtin("negative");
inline const Function& nextafter = builtin("nextafter");
inline const Function& not_equal = builtin("not_equal");
inline const Function& positive = builtin("positive");
inline const Function& power = builtin("power");
inline const Function& rad2deg = builtin("rad2deg");
inline const Function& real = builtin("real");
inline const Function& reciprocal = builtin("reciprocal");
inline const Function& remainder = builtin("remainder");
inline const Function& right_shift = builtin("right_shift");
inline const Function& rint = builtin("rint");
inline const Function& sign = builtin("sign");
inline const Function& signbit = builtin("signbit");
inline const Function& sin = builtin("sin");
inline const Function& sinh = builtin("sinh");
inline const Function& sqrt = builtin("sqrt");
inline const Function& square = builtin("square");
inline const Function& subtract = builtin("subtract");
inline const Function& tan = builtin("tan");
inline const Function& tanh = builtin("tanh");
inline const Function& trunc = builtin("trunc");
inline const Function& where = builtin("where");

// Reductions. `std` would hide the namespace.
inline const Function& sum = builtin("sum");
inline const Function& prod = builtin("prod");
inline const Function& min = builtin("min");
inline const Function& max = builtin("max");
inline const Function& mean = builtin("mean");
inline const Function& var = builtin("var");
inline const Function& argmin = builtin("argmin");
inline const Function& argmax = builtin("argmax");
inline const Function& any = builtin("any");
inline const Function& all = builtin("all");
inline const Function& stddev = builtin("std");

template <typename T>
concept Tensor = std::same_as<T, Array> || std::same_as<T, Expr>;

/// A copy in another dtype, whatever that loses.
template <Tensor T>
T astype(const T& x, DType dtype, const Stream* stream = nullptr) {
  return copy(x, as_type(dtype), casting(Casting::unsafe),
              Setting<&CallOptions::stream, const Stream*>{stream});
}

/// NumPy's `target[...] = source`, which broadcasts and casts. `source` may be in host memory.
KILN_API void assign(const Array& target, const Array& source, const Stream* stream = nullptr);

/// The elements at `indices` along `axis`, or in C order if that is absent. In the mode `raise`,
/// negative indices count from the end, and the call waits for the device to check them all.
KILN_API Array take(const Array& array, const Array& indices, std::optional<int> axis = {},
                    TakeMode mode = TakeMode::raise, const Stream* stream = nullptr);

KILN_API Array full(const Engine& engine, const Dims& shape, const Scalar& value,
                    const Stream* stream = nullptr);
KILN_API Array ones(const Engine& engine, const Dims& shape, DType dtype,
                    const Stream* stream = nullptr);
/// With no dtype, int64 for three integers and float64 otherwise.
KILN_API Array arange(const Engine& engine, const Scalar& start, const Scalar& stop,
                      const Scalar& step = 1, std::optional<DType> dtype = {},
                      const Stream* stream = nullptr);

}  // namespace kiln::np

namespace kiln {

template <typename Lhs, typename Rhs>
concept TensorOperands = (np::Tensor<Lhs> || np::Tensor<Rhs>) && std::convertible_to<Lhs, Term> &&
                         std::convertible_to<Rhs, Term>;

#define KILN_OPERATOR(op, function)                  \
  template <typename Lhs, typename Rhs>              \
    requires TensorOperands<Lhs, Rhs>                \
  auto operator op(const Lhs& lhs, const Rhs& rhs) { \
    return np::function(lhs, rhs);                   \
  }

#define KILN_UPDATING_OPERATOR(op, function)                       \
  KILN_OPERATOR(op, function)                                      \
  inline Array operator op##=(const Array& lhs, const Term& rhs) { \
    return np::function(lhs, rhs, lhs);                            \
  }                                                                \
  inline Expr& operator op##=(Expr & lhs, const Term & rhs) {      \
    lhs.update(np::function(lhs, rhs));                            \
    return lhs;                                                    \
  }

KILN_UPDATING_OPERATOR(+, add)
KILN_UPDATING_OPERATOR(-, subtract)
KILN_UPDATING_OPERATOR(*, multiply)
KILN_UPDATING_OPERATOR(/, divide)
KILN_UPDATING_OPERATOR(%, remainder)
KILN_UPDATING_OPERATOR(&, bitwise_and)
KILN_UPDATING_OPERATOR(|, bitwise_or)
KILN_UPDATING_OPERATOR(^, bitwise_xor)
KILN_UPDATING_OPERATOR(<<, left_shift)
KILN_UPDATING_OPERATOR(>>, right_shift)
KILN_OPERATOR(==, equal)
KILN_OPERATOR(!=, not_equal)
KILN_OPERATOR(<, less)
KILN_OPERATOR(<=, less_equal)
KILN_OPERATOR(>, greater)
KILN_OPERATOR(>=, greater_equal)

#undef KILN_UPDATING_OPERATOR
#undef KILN_OPERATOR

template <np::Tensor T>
T operator-(const T& x) {
  return np::negative(x);
}
template <np::Tensor T>
T operator~(const T& x) {
  return np::invert(x);
}

}  // namespace kiln
