// CUDA's C interface to complex numbers, for the CPU device.
#pragma once

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

#define KILN_COMPLEX_FUNCTIONS(Complex, Part, f)                                                \
  inline Complex make_##Complex(Part re, Part im) { return {re, im}; }                          \
  inline Part cuCreal##f(Complex value) { return value.x; }                                     \
  inline Part cuCimag##f(Complex value) { return value.y; }                                     \
  inline Part cuCabs##f(Complex value) { return hypot(value.x, value.y); }                      \
  inline Complex cuConj##f(Complex value) { return {value.x, -value.y}; }                       \
  inline Complex cuCadd##f(Complex lhs, Complex rhs) { return {lhs.x + rhs.x, lhs.y + rhs.y}; } \
  inline Complex cuCsub##f(Complex lhs, Complex rhs) { return {lhs.x - rhs.x, lhs.y - rhs.y}; } \
  inline Complex cuCmul##f(Complex lhs, Complex rhs) {                                          \
    return {lhs.x * rhs.x - lhs.y * rhs.y, lhs.x * rhs.y + lhs.y * rhs.x};                      \
  }                                                                                             \
  inline Complex cuCfma##f(Complex lhs, Complex rhs, Complex addend) {                          \
    return cuCadd##f(cuCmul##f(lhs, rhs), addend);                                              \
  }                                                                                             \
  inline Complex cuCdiv##f(Complex lhs, Complex rhs) {                                          \
    const Part length = cuCabs##f(rhs);                                                         \
    return cuCmul##f({lhs.x / length, lhs.y / length}, {rhs.x / length, -rhs.y / length});      \
  }
KILN_COMPLEX_FUNCTIONS(cuFloatComplex, float, f)
KILN_COMPLEX_FUNCTIONS(cuDoubleComplex, double, )
#undef KILN_COMPLEX_FUNCTIONS

inline cuComplex make_cuComplex(float re, float im) { return {re, im}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex value) { return {value.x, value.y}; }
inline cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex value) {
  return make_cuComplex(value.x, value.y);
}
