// Distributions. Each turns one Philox block into a batch: four values, or two of 64 bits.
#pragma once

#include <kiln/philox.cuh>
#include <kiln/walk.cuh>

namespace kiln::random {

/// A place in the sequence of a seed.
struct Draw {
  unsigned long long seed;
  unsigned long long position;

  KILN_DEVICE PhiloxBlock block(unsigned attempt = 0) const {
    return philox({{unsigned(position), unsigned(position >> 32), attempt, 0}}, seed);
  }
};

template <typename Value>
struct Batch {
  static constexpr int count = sizeof(Value) == 8 ? 2 : 4;
  alignas(count * sizeof(Value)) Value at[count];

  /// The bits of `block` from which the value in `lane` is made.
  KILN_DEVICE static auto word(const PhiloxBlock& block, int lane) {
    if constexpr (count == 4) {
      return block.words[lane];
    } else {
      return static_cast<unsigned long long>(block.words[2 * lane + 1]) << 32 |
             block.words[2 * lane];
    }
  }

  /// A kernel's element is a whole batch, so that it is written by one store.
  template <typename Element>
  KILN_DEVICE void store(Element& element) const {
    static_assert(sizeof(Element) == sizeof(at));
    Element packed;
    memcpy(static_cast<void*>(&packed), at, sizeof(at));
    element = packed;
  }
};

/// In [0, 1), with as many bits as the type holds at every value.
KILN_DEVICE float to_unit(unsigned word) { return (word >> 8) * 0x1p-24F; }
KILN_DEVICE double to_unit(unsigned long long word) { return (word >> 11) * 0x1p-53; }

/// An explicit fma rounds alike on every device.
template <typename Real>
KILN_DEVICE Batch<Real> uniform(const Draw& draw, Real low, Real high) {
  const PhiloxBlock block = draw.block();
  Batch<Real> batch;
#pragma unroll
  for (int lane = 0; lane < batch.count; ++lane) {
    const Real value = fma(to_unit(batch.word(block, lane)), high - low, low);
    batch.at[lane] = value == high ? low : value;  // Rounding must not reach the open end.
  }
  return batch;
}

/// Box and Muller's transform. The radius takes every bit of its word, for the sake of the tails.
KILN_DEVICE void to_normals(unsigned radial, unsigned angular, float* pair) {
  // On these ranges the hardware's logarithm, sine and cosine are good to about 2^-21, and they
  // keep the kernel within the instructions that a store's time allows.
  const float squared = fmaxf(-2 * __logf(fmaf(radial, 0x1p-32F, 0x1p-33F)), 0x1p-32F);
  const float radius = squared * rsqrtf(squared);
  __sincosf(int(angular) * (3.14159265F * 0x1p-31F), &pair[1], &pair[0]);
  pair[0] *= radius;
  pair[1] *= radius;
}

KILN_DEVICE void to_normals(unsigned long long radial, unsigned long long angular, double* pair) {
  const double radius = sqrt(-2 * log(fma(double(radial), 0x1p-64, 0x1p-65)));
  sincospi(static_cast<long long>(angular) * 0x1p-63, &pair[1], &pair[0]);
  pair[0] *= radius;
  pair[1] *= radius;
}

template <typename Real>
KILN_DEVICE Batch<Real> normal(const Draw& draw, Real mean, Real deviation) {
  const PhiloxBlock block = draw.block();
  Batch<Real> batch;
#pragma unroll
  for (int lane = 0; lane < batch.count; lane += 2) {
    to_normals(batch.word(block, lane), batch.word(block, lane + 1), &batch.at[lane]);
  }
#pragma unroll
  for (Real& value : batch.at) value = fma(value, deviation, mean);
  return batch;
}

/// In [first, last], by Lemire's method: the few words that would bias the product are drawn again.
template <typename Integer>
KILN_DEVICE Batch<Integer> integers(const Draw& draw, Integer first, Integer last) {
  Batch<Integer> batch;
  using Word = decltype(batch.word({}, 0));
  const Word span = Word(last) - Word(first) + 1;  // Zero for every value of a Word.
#pragma unroll 1
  for (unsigned attempt = 0, missing = (1 << batch.count) - 1; missing != 0; ++attempt) {
    const PhiloxBlock block = draw.block(attempt);
#pragma unroll
    for (int lane = 0; lane < batch.count; ++lane) {
      const Word word = batch.word(block, lane);
      const Word rest = word * span;
      if ((missing >> lane & 1) == 0 || (rest < span && rest < -span % span)) continue;
      batch.at[lane] = Integer(Word(first) + (span == 0 ? word : high_product(word, span)));
      missing ^= 1 << lane;
    }
  }
  return batch;
}

}  // namespace kiln::random
