#include <kiln/blas.hpp>

#include "core/fail.hpp"
#include "engine/fusion/casting.hpp"

namespace kiln {
namespace {

using detail::real_dtype;

constexpr const char* preamble = "#include <kiln/blas.cuh>\nusing namespace kiln::blas;";

/// The sum of `term`, which `finish` makes into the result. The input `like` only binds its type.
ReductionDefinition sum(std::string name, const std::string& arrays, std::string term,
                        std::string accumulator, const std::string& finish = "a") {
  return {.name = std::move(name),
          .in_params = arrays + ", R like",
          .out_params = "R result",
          .map_expr = std::move(term),
          .reduce_expr = "a + b",
          .post_map_expr = "result = " + finish,
          .identity = "_type_reduce()",
          .reduce_type = std::move(accumulator),
          .preamble = preamble};
}

bool is_inexact(DType dtype) {
  return kind_of(dtype) == DTypeKind::real || kind_of(dtype) == DTypeKind::complex;
}

Scalar zero(DType dtype) { return Scalar(0).to(dtype); }

void check(const Kernel& kernel, const Array& x) {
  if (is_inexact(x.dtype())) return;
  fail(ErrorKind::type, "{}: takes real or complex arrays, not {}", kernel.name(),
       name_of(x.dtype()));
}

void check(const Kernel& kernel, const Array& x, const Array& y) {
  check(kernel, x);
  if (x.shape() == y.shape()) return;
  fail(ErrorKind::value, "{}: 'x' has shape {}, but 'y' has shape {}", kernel.name(),
       to_string(x.shape()), to_string(y.shape()));
}

/// A scalar takes the precision in which `x` is computed on. A real one stays real, since its zero
/// imaginary part would turn an infinity into NaN.
Argument factor(const Kernel& kernel, const Argument& a, const Array& x) {
  if (const Array* const array = a.array()) {
    if (array->rank() == 0 &&
        (array->dtype() == x.dtype() || array->dtype() == real_dtype(x.dtype()))) {
      return a;
    }
    fail(ErrorKind::type, "{}: 'a' must be a scalar, or a {} array of no axes", kernel.name(),
         name_of(x.dtype()));
  }
  const DType dtype = detail::widened_dtype(x.dtype());
  return a.scalar().to(kind_of(a.scalar().dtype()) == DTypeKind::complex ? dtype
                                                                         : real_dtype(dtype));
}

Array reduce(const Kernel& kernel, std::initializer_list<Argument> inputs,
             const CallOptions& options) {
  return kernel.launch(inputs, options).front();
}

}  // namespace

Blas::Blas(const Engine& engine)
    : axpy_(engine.elementwise({"axpy", "S a, T x", "T y", "y += a * x"})),
      scal_(engine.elementwise({"scal", "S a", "T x", "x *= a"})),
      dot_(engine.reduction(sum("dot", "T x, T y", "x * y", "decltype(widen(T()))"))),
      dotc_(engine.reduction(sum("dotc", "T x, T y", "conjugate(x) * y", "decltype(widen(T()))"))),
      nrm2_(engine.reduction(sum("nrm2", "T x", "square(x)", "decltype(square(T()))", "root(a)"))),
      asum_(engine.reduction(sum("asum", "T x", "magnitude(x)", "decltype(magnitude(T()))"))),
      iamax_(engine.reduction({.name = "iamax",
                               .in_params = "T x",
                               .out_params = "int64 result",
                               .map_expr = "_type_reduce(x, _J)",
                               .reduce_expr = "b.beats(a) ? b : a",
                               .post_map_expr = "result = a.index",
                               .identity = "_type_reduce()",
                               .reduce_type = "Largest<T>",
                               .preamble = preamble})) {}

void Blas::axpy(const Argument& a, const Array& x, const Array& y,
                const CallOptions& options) const {
  check(axpy_, x, y);
  axpy_.launch(std::array<Argument, 3>{factor(axpy_, a, x), x, y}, options);
}

void Blas::scal(const Argument& a, const Array& x, const CallOptions& options) const {
  check(scal_, x);
  scal_.launch(std::array<Argument, 2>{factor(scal_, a, x), x}, options);
}

Array Blas::dot(const Array& x, const Array& y, const CallOptions& options) const {
  check(dot_, x, y);
  return reduce(dot_, {x, y, zero(x.dtype())}, options);
}

Array Blas::dotc(const Array& x, const Array& y, const CallOptions& options) const {
  check(dotc_, x, y);
  return reduce(dotc_, {x, y, zero(x.dtype())}, options);
}

Array Blas::nrm2(const Array& x, const CallOptions& options) const {
  const DType result = is_inexact(x.dtype()) ? real_dtype(x.dtype()) : DType::float64;
  return reduce(nrm2_, {x, zero(result)}, options);
}

Array Blas::asum(const Array& x, const CallOptions& options) const {
  check(asum_, x);
  return reduce(asum_, {x, zero(real_dtype(x.dtype()))}, options);
}

Array Blas::iamax(const Array& x, const CallOptions& options) const {
  check(iamax_, x);
  if (x.size() == 0) fail(ErrorKind::value, "iamax: an empty array has no largest element");
  return reduce(iamax_, {x}, options);
}

}  // namespace kiln
