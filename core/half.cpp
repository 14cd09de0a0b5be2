#include <kiln/half.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace kiln {
namespace {

/// A 16-bit IEEE-style format: a sign, `15 - fraction_bits` of exponent, and the fraction.
template <int fraction_bits>
struct Format {
  static constexpr int sign = 0x8000;
  static constexpr int one = 1 << fraction_bits;
  static constexpr int infinity = sign - one;
  static constexpr int min_exponent = 2 - (1 << (14 - fraction_bits));

  static std::uint16_t encode(double value) {
    const int sign_bit = std::signbit(value) ? sign : 0;
    if (std::isnan(value)) return sign_bit | infinity | one / 2;
    if (std::isinf(value)) return sign_bit | infinity;
    const int exponent = std::max(std::ilogb(value), min_exponent);
    // The significand's leading one, or a carry out of rounding, steps the exponent field.
    const auto significand =
        static_cast<int>(std::rint(std::ldexp(std::abs(value), fraction_bits - exponent)));
    return sign_bit | std::min((exponent - min_exponent) * one + significand, infinity);
  }

  static float decode(std::uint16_t bits) {
    const int magnitude = bits & ~sign;
    float value = std::numeric_limits<float>::quiet_NaN();
    if (magnitude == infinity) value = std::numeric_limits<float>::infinity();
    if (magnitude < infinity) {
      const int steps = std::max(magnitude / one - 1, 0);
      value = std::ldexp(static_cast<float>(magnitude - steps * one),
                         min_exponent + steps - fraction_bits);
    }
    return (bits & sign) != 0 ? -value : value;
  }
};

}  // namespace

Float16::Float16(double value) : bits(Format<10>::encode(value)) {}
Float16::operator float() const { return Format<10>::decode(bits); }

BFloat16::BFloat16(double value) : bits(Format<7>::encode(value)) {}
BFloat16::operator float() const { return Format<7>::decode(bits); }

}  // namespace kiln
