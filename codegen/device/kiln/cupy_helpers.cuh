// Small things that CuPy declares for every kernel.
#pragma once

#include <kiln/base.cuh>

/// A grid-stride loop of `index` over [0, count).
#define CUPY_FOR(index, count)                                                          \
  for (ptrdiff_t index = threadIdx.x + blockIdx.x * static_cast<ptrdiff_t>(blockDim.x); \
       index < (count); index += gridDim.x * static_cast<ptrdiff_t>(blockDim.x))

namespace cupy::type_traits {

template <typename Lhs, typename Rhs>
struct is_same {
  static constexpr bool value = false;
};
template <typename Both>
struct is_same<Both, Both> {
  static constexpr bool value = true;
};

template <bool condition, typename Then = void>
struct enable_if {};
template <typename Then>
struct enable_if<true, Then> {
  typedef Then type;
};

template <bool condition, typename Then, typename Else>
struct conditional : enable_if<true, Then> {};
template <typename Then, typename Else>
struct conditional<false, Then, Else> : enable_if<true, Else> {};

}  // namespace cupy::type_traits

namespace kiln {

KILN_DEVICE float floor_divide(float dividend, float divisor) { return floorf(dividend / divisor); }
KILN_DEVICE double floor_divide(double dividend, double divisor) {
  return floor(dividend / divisor);
}

template <typename Integer>
KILN_DEVICE Integer floor_divide(Integer dividend, Integer divisor) {
  if (divisor == 0) return 0;
  if constexpr (static_cast<Integer>(-1) < static_cast<Integer>(1)) {
    // The lowest integer over -1 overflows, which traps on a CPU.
    if (divisor == -1) return static_cast<Integer>(0ull - dividend);
    if ((dividend ^ divisor) < 0 && dividend % divisor != 0) return dividend / divisor - 1;
  }
  return dividend / divisor;
}

}  // namespace kiln

/// Python's `//`. As in NumPy, an integer over zero is zero.
template <typename Lhs, typename Rhs, typename Result = decltype(Lhs() + Rhs()), typename... None>
KILN_DEVICE Result _floor_divide(Lhs dividend, Rhs divisor, None...) {
  return kiln::floor_divide(static_cast<Result>(dividend), static_cast<Result>(divisor));
}
