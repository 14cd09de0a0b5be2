// A reduction's running value, and how the threads of a block merge theirs.
#pragma once

#include <kiln/base.cuh>

namespace kiln {

/// A running value that starts from the identity. The union spares Value a default constructor.
template <typename Value>
struct Total {
  union {
    Value value;
  };

  KILN_DEVICE Total() {}
  KILN_DEVICE explicit Total(const Value& identity) : value(identity) {}
  KILN_DEVICE Total(const Total& other) : value(other.value) {}
  KILN_DEVICE ~Total() {}
  KILN_DEVICE void operator=(const Total& other) { value = other.value; }

  template <typename Combine>
  KILN_DEVICE void add(const Value& term, const Combine& combine) {
    value = combine(value, term);
  }
  template <typename Combine>
  KILN_DEVICE void merge(const Total& other, const Combine& combine) {
    add(other.value, combine);
  }
};

/// A running value for a reduction with no identity. It starts from the first term.
template <typename Value>
struct OptionalTotal : Total<Value> {
  bool started = false;

  template <typename Combine>
  KILN_DEVICE void add(const Value& term, const Combine& combine) {
    this->value = started ? combine(this->value, term) : term;
    started = true;
  }
  template <typename Combine>
  KILN_DEVICE void merge(const OptionalTotal& other, const Combine& combine) {
    if (other.started) add(other.value, combine);
  }
};

/// Replaces each thread's `object` with that of the thread `distance` above it, or with anything if
/// there is none. The whole block calls it.
template <typename Object>
KILN_DEVICE void shift_down(Object& object, unsigned distance, bool within_warp) {
  constexpr int count = (sizeof(Object) + 3) / 4;
  constexpr int batch = count < 8 ? count : 8;
  __shared__ unsigned exchange[batch][256];

  unsigned words[count];
  memcpy(words, static_cast<void*>(&object), sizeof(Object));
  if (within_warp) {
#pragma unroll
    for (int word = 0; word < count; ++word) words[word] = __shfl_down_sync(~0U, words[word], distance);
  } else {
#pragma unroll
    for (int first = 0; first < count; first += batch) {
#pragma unroll
      for (int word = first; word < first + batch && word < count; ++word) {
        exchange[word - first][threadIdx.x] = words[word];
      }
      __syncthreads();
#pragma unroll
      for (int word = first; word < first + batch && word < count; ++word) {
        words[word] = exchange[word - first][min(threadIdx.x + distance, blockDim.x - 1)];
      }
      __syncthreads();
    }
  }
  memcpy(static_cast<void*>(&object), words, sizeof(Object));
}

}  // namespace kiln
