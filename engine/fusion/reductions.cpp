// The built-in reductions, each written in terms of the accumulators and of ufuncs.
#include <kiln/numpy.hpp>

#include <bit>

#include "core/fail.hpp"
#include "engine/fusion/builtins.hpp"
#include "engine/fusion/casting.hpp"

namespace kiln::detail {
namespace {

constexpr Reducer sum{"Sum"};
constexpr Reducer product{"Product"};
constexpr Reducer deviations{"Deviations"};
constexpr Reducer any{"Any"};
constexpr Reducer all{"All"};
constexpr Reducer minimum{"Minimum", false};
constexpr Reducer maximum{"Maximum", false};
constexpr Reducer arg_minimum{"ArgMinimum", false, true};
constexpr Reducer arg_maximum{"ArgMaximum", false, true};

/// The result is in the accumulator's dtype, which is float32 for the 16-bit reals.
Expr reduce(const Reducer& reducer, const Expr& x, AxisSet axes, bool keepdims) {
  const Expr terms = cast(x, widened_dtype(x.dtype()));
  return x.graph()->add({.kind = Node::Kind::reduce,
                         .dtype = reducer.finds_position ? DType::int64 : terms.dtype(),
                         .rank = x.rank() - (keepdims ? 0 : std::popcount(axes)),
                         .operands = {terms.node()},
                         .axes = axes,
                         .reducer = &reducer});
}

struct Call {
  const Expr& x;
  AxisSet axes;
  const FunctionOptions& options;

  Expr reduce_as(const Reducer& reducer, DType dtype) const {
    return cast(reduce(reducer, cast(x, dtype), axes, options.keepdims), dtype);
  }

  Expr total(const Reducer& reducer) const {
    const bool is_unsigned = kind_of(x.dtype()) == DTypeKind::unsigned_integer;
    const DType integer = is_unsigned ? DType::uint64 : DType::int64;
    return reduce_as(reducer, options.dtype.value_or(is_exact() ? integer : x.dtype()));
  }

  Expr position(const Reducer& reducer) const {
    if (options.axes && options.axes->size() != 1) {
      fail(ErrorKind::type, "a position is found along one axis, or among all elements");
    }
    return reduce(reducer, x, axes, options.keepdims);
  }

  bool is_exact() const { return category_of(x.dtype()) < Category::real; }
  DType mean_dtype() const {
    return options.dtype.value_or(is_exact() ? DType::float64 : x.dtype());
  }
  Expr terms() const { return cast(x, widened_dtype(mean_dtype())); }

  Expr average(const Reducer& reducer, const Expr& values) const {
    return reduce(reducer, values, axes, options.keepdims) / count(x, axes, options.ddof);
  }

  /// Narrow integers have exact sums, which take far less work than deviations in float64. Moved to
  /// the integer nearest the mean, they do not cancel.
  Expr exact_variance() const {
    const Expr values = cast(x, DType::int64);
    const Expr n = count(x, axes);
    const Expr total = reduce(sum, values, axes, options.keepdims);
    const Expr centre = np::floor_divide(total + np::floor_divide(n, 2), n);
    const Expr excess = total - centre * n;
    const Expr squares =
        reduce(sum, values * values, axes, options.keepdims) - centre * (total + excess);
    const Expr whole = size_of(x.dtype()) == 1 ? squares : unwrapped(squares, values, total);
    return (whole - excess * (excess / n)) / count(x, axes, options.ddof);
  }

  /// The squared deviations of 2^33 elements of 16 bits may outgrow int64. A coarse second sum
  /// tells how often they have wrapped.
  Expr unwrapped(const Expr& squares, const Expr& values, const Expr& total) const {
    constexpr double turn = 0x1p64;
    const Expr coarse = reduce(sum, np::right_shift(values * values, 16), axes, options.keepdims);
    const Expr estimate = coarse * 0x1p16 - total * (total / count(x, axes));
    return squares + np::rint((estimate - squares) / turn) * turn;
  }

  /// As in NumPy, an integer dtype truncates the mean, each square and the result.
  Expr truncated_variance(DType dtype) const {
    const Expr mean = cast(reduce(sum, terms(), axes, true) / count(x, axes), dtype);
    return cast(average(sum, cast(np::square(x - mean), dtype)), dtype);
  }

  Expr variance() const {
    if (is_exact() && size_of(x.dtype()) <= 2 && !options.dtype) return exact_variance();
    const Category category = category_of(mean_dtype());
    if (category == Category::complex) {
      return average(deviations, np::real(terms())) + average(deviations, np::imag(terms()));
    }
    if (category_of(x.dtype()) == Category::complex) {
      fail(ErrorKind::type, "a variance in {} would drop the imaginary parts",
           name_of(mean_dtype()));
    }
    if (category == Category::real) return average(deviations, terms());
    return truncated_variance(mean_dtype());
  }
  Expr as_spread(const Expr& value) const {
    return cast(value, options.dtype.value_or(real_dtype(mean_dtype())));
  }
};

enum Takes : std::uint8_t { only_axes, dtype, dtype_and_ddof };

struct Row {
  const char* name;
  Takes takes;
  Expr (*body)(const Call&);
};

constexpr Row table[] = {
    {"sum", dtype, [](const Call& call) { return call.total(sum); }},
    {"prod", dtype, [](const Call& call) { return call.total(product); }},
    {"min", only_axes, [](const Call& call) { return call.reduce_as(minimum, call.x.dtype()); }},
    {"max", only_axes, [](const Call& call) { return call.reduce_as(maximum, call.x.dtype()); }},
    {"any", only_axes, [](const Call& call) { return call.reduce_as(any, DType::boolean); }},
    {"all", only_axes, [](const Call& call) { return call.reduce_as(all, DType::boolean); }},
    {"argmin", only_axes, [](const Call& call) { return call.position(arg_minimum); }},
    {"argmax", only_axes, [](const Call& call) { return call.position(arg_maximum); }},
    {"mean", dtype,
     [](const Call& call) { return cast(call.average(sum, call.terms()), call.mean_dtype()); }},
    {"var", dtype_and_ddof, [](const Call& call) { return call.as_spread(call.variance()); }},
    {"std", dtype_and_ddof,
     [](const Call& call) { return call.as_spread(np::sqrt(call.variance())); }},
};

}  // namespace

FunctionStates builtin_reductions() {
  FunctionStates reductions;
  for (const Row& row : table) {
    const auto body = [&row](std::span<const Expr> inputs, const FunctionOptions& options) {
      const Expr& x = inputs.front();
      return std::vector{row.body({x, axis_set(options.axes, x.rank()), options})};
    };
    reductions.push_back(
        std::make_shared<FunctionState>(row.name, Function::Kind::reduction, 1, body));
    reductions.back()->takes_dtype = row.takes != only_axes;
    reductions.back()->takes_ddof = row.takes == dtype_and_ddof;
  }
  return reductions;
}

}  // namespace kiln::detail
