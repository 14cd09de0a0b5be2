// The GPU's `cvt` instructions for 16-bit reals, bit for bit.
#pragma once

namespace kiln_cpu {

/// The bits of the nearest 16-bit real that has `fraction_bits`, ties to even.
template <int fraction_bits>
unsigned short narrow_to_half(double value) {
  constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  constexpr unsigned infinity = 0x7fff >> fraction_bits << fraction_bits;
  if (value != value) return 0x7fff;

  const auto bits = bits_as<unsigned long long>(value);
  const unsigned sign = bits >> 48 & 0x8000;
  const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023 + bias;
  if (exponent > 2 * bias) return sign | infinity;
  if (exponent < -fraction_bits) return sign;

  // A subnormal result has the least exponent, and drops more bits.
  const int kept_exponent = exponent < 1 ? 1 : exponent;
  const int dropped = 52 - fraction_bits + kept_exponent - exponent;
  const unsigned long long significand = (bits & ((1ull << 52) - 1)) | 1ull << 52;
  const unsigned long long tie_break = significand >> dropped & 1;
  const unsigned rounded = (significand + (1ull << (dropped - 1)) - 1 + tie_break) >> dropped;
  // The leading one adds to the exponent, as does a carry out of the fraction.
  return sign | (((kept_exponent - 1) << fraction_bits) + rounded);
}

template <int fraction_bits>
float widen_half(unsigned short bits) {
  if (fraction_bits == 7) return bits_as<float>(static_cast<unsigned>(bits) << 16);
  const unsigned magnitude = bits & 0x7fff;
  if (magnitude > 0x7c00) return bits_as<float>(0x7fffffff);
  const float value = magnitude == 0x7c00 ? __builtin_huge_valf()
                      : magnitude < 0x400 ? magnitude * 0x1p-24f
                                          : bits_as<float>((magnitude << 13) + (112 << 23));
  return bits >> 15 ? -value : value;
}

}  // namespace kiln_cpu
