// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <kiln/base.cuh>

namespace kiln {

struct PhiloxBlock {
  unsigned words[4];
};

/// The 128 random bits that belong to a counter. The key's low half is its first word.
KILN_DEVICE PhiloxBlock philox(PhiloxBlock counter, unsigned long long key) {
  unsigned low = key;
  unsigned high = key >> 32;
#pragma unroll
  for (int round = 0; round < 10; ++round) {
    const unsigned long long first = 0xD2511F53ULL * counter.words[0];
    const unsigned long long second = 0xCD9E8D57ULL * counter.words[2];
    counter = {{unsigned(second >> 32) ^ counter.words[1] ^ low, unsigned(second),
                unsigned(first >> 32) ^ counter.words[3] ^ high, unsigned(first)}};
    low += 0x9E3779B9U;
    high += 0xBB67AE85U;
  }
  return counter;
}

}  // namespace kiln
