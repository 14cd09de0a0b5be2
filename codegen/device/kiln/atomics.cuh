// The atomics that CuPy adds to CUDA's. Each is a template, so that a function of the user's own
// with the same signature is preferred and is no redefinition.
#pragma once

#include <kiln/base.cuh>

namespace kiln {

/// Replaces `*address` by `change(old)`, and returns the old value. Bits that would not change are
/// not written, which spares most updates of an extreme their atomic.
template <typename Bits, typename Change>
KILN_DEVICE Bits update_atomically(void* address, Change change) {
  Bits seen = *static_cast<volatile Bits*>(address);
  while (true) {
    const Bits expected = seen;
    const Bits changed = change(expected);
    if (changed == expected) return expected;
    seen = atomicCAS(static_cast<Bits*>(address), expected, changed);
    if (seen == expected) return expected;
  }
}

template <typename Change>
KILN_DEVICE float update_real(float* address, Change change) {
  return __uint_as_float(update_atomically<unsigned>(
      address, [&](unsigned bits) { return __float_as_uint(change(__uint_as_float(bits))); }));
}

template <typename Change>
KILN_DEVICE double update_real(double* address, Change change) {
  return __longlong_as_double(update_atomically<unsigned long long>(address, [&](long long bits) {
    return __double_as_longlong(change(__longlong_as_double(bits)));
  }));
}

template <typename Value>
struct NotDeduced {
  typedef Value Type;
};

}  // namespace kiln

template <typename = void>
KILN_DEVICE long long atomicAdd(long long* address, long long value) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(address),
                   static_cast<unsigned long long>(value));
}

/// For float16 and bfloat16.
template <typename Half, typename Format = typename Half::kiln_half_format>
KILN_DEVICE Half atomicAdd(Half* address, typename kiln::NotDeduced<Half>::Type value) {
#ifndef KILN_CPU
  if (Format::infinity == 0x7c00) {  // Every GPU adds float16 itself.
    unsigned short old;
    asm volatile("atom.add.noftz.f16 %0, [%1], %2;"
                 : "=h"(old)
                 : "l"(address), "h"(value.to_bits())
                 : "memory");
    return Half::from_bits(old);
  }
#endif
  return Half::from_bits(kiln::update_atomically<unsigned short>(
      address, [&](unsigned short bits) { return Half(Half::from_bits(bits) + value).to_bits(); }));
}

template <typename = void>
KILN_DEVICE float atomicMin(float* address, float value) {
  return kiln::update_real(address, [&](float old) { return fminf(old, value); });
}
template <typename = void>
KILN_DEVICE float atomicMax(float* address, float value) {
  return kiln::update_real(address, [&](float old) { return fmaxf(old, value); });
}
template <typename = void>
KILN_DEVICE double atomicMin(double* address, double value) {
  return kiln::update_real(address, [&](double old) { return fmin(old, value); });
}
template <typename = void>
KILN_DEVICE double atomicMax(double* address, double value) {
  return kiln::update_real(address, [&](double old) { return fmax(old, value); });
}
