// The level-1 BLAS, on host or device arrays.
#pragma once

#include <kiln/engine.hpp>

namespace kiln {

/// Arrays are real or complex, with any shape and strides, and the two of a call have the same
/// shape and dtype. A result is an array in the same place as they are, of no axes unless `options`
/// keeps some. Any number of threads may share one object.
class KILN_API Blas {
 public:
  explicit Blas(const Engine& engine);

  /// `y += a * x`, where `a` is a scalar or an array of no axes.
  void axpy(const Argument& a, const Array& x, const Array& y,
            const CallOptions& options = {}) const;
  /// `x *= a`.
  void scal(const Argument& a, const Array& x, const CallOptions& options = {}) const;

  /// The sum of `x * y`.
  Array dot(const Array& x, const Array& y, const CallOptions& options = {}) const;
  /// The sum of `conj(x) * y`.
  Array dotc(const Array& x, const Array& y, const CallOptions& options = {}) const;
  /// The Euclidean norm, which overflows or underflows only if the result does. It takes integers
  /// too, and gives float64 for them.
  Array nrm2(const Array& x, const CallOptions& options = {}) const;
  /// The sum of `|re| + |im|`.
  Array asum(const Array& x, const CallOptions& options = {}) const;
  /// The first index of the largest `|re| + |im|`, or of a NaN: an int64, from zero, in C order.
  Array iamax(const Array& x, const CallOptions& options = {}) const;

 private:
  Kernel axpy_, scal_, dot_, dotc_, nrm2_, asum_, iamax_;
};

}  // namespace kiln
