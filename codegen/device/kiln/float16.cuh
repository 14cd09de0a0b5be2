#pragma once

#include <kiln/half.cuh>
#ifdef KILN_CPU
#include <kiln/cpu/half_conversions.cuh>
#endif

namespace kiln_half {

struct Binary16 {
  static constexpr unsigned short infinity = 0x7c00;

#ifdef KILN_CPU
  static unsigned short narrow(double value) { return kiln_cpu::narrow_to_half<10>(value); }
  static float widen(unsigned short bits) { return kiln_cpu::widen_half<10>(bits); }
#else
  KILN_DEVICE static unsigned short narrow(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }

  KILN_DEVICE static unsigned short narrow(double value) {
    unsigned short bits;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
    return bits;
  }

  KILN_DEVICE static float widen(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }
#endif
};

}  // namespace kiln_half

typedef kiln_half::Half<kiln_half::Binary16> float16;
