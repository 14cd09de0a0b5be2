#pragma once

#include <kiln/half.cuh>

namespace kiln_half {

struct Brain16 {
  static constexpr unsigned short infinity = 0x7f80;

  KILN_DEVICE static unsigned short narrow(float value) {
#if defined(KILN_CPU) || __CUDA_ARCH__ < 800
    const unsigned bits = __float_as_uint(value);
    return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#else
    unsigned short bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#endif
  }

  KILN_DEVICE static unsigned short narrow(double value) {
#if defined(KILN_CPU) || __CUDA_ARCH__ < 900
    // A set last bit records what the first rounding dropped, so that only the second one counts.
    const float truncated = __double2float_rz(value);
    return narrow(__uint_as_float(__float_as_uint(truncated) | (truncated != value)));
#else
    unsigned short bits;
    asm("cvt.rn.bf16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return bits;
#endif
  }

  KILN_DEVICE static float widen(unsigned short bits) {
    return __uint_as_float(static_cast<unsigned>(bits) << 16);
  }
};

}  // namespace kiln_half

typedef kiln_half::Half<kiln_half::Brain16> bfloat16;
