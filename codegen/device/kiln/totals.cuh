// A reduction's running value, and how the threads of a block merge theirs.
#pragma once

#include <kiln/walk.cuh>

namespace kiln {

/// Room for a Value, whatever constructors it has.
template <typename Value, bool = __is_trivially_copyable(Value)>
struct Cell {
  union {
    Value value;
  };

  KILN_DEVICE Cell() {}
};

template <typename Value>
struct Cell<Value, false> {
  union {
    Value value;
  };

  KILN_DEVICE Cell() {}
  KILN_DEVICE Cell(const Cell& other) : value(other.value) {}
  KILN_DEVICE ~Cell() {}
  KILN_DEVICE void operator=(const Cell& other) { value = other.value; }
};

/// A running value that starts from the identity.
template <typename Value>
struct Total : Cell<Value> {
  template <typename Combine>
  KILN_DEVICE void add(const Value& term, const Combine& combine) {
    this->value = combine(this->value, term);
  }
  template <typename Combine>
  KILN_DEVICE void merge(const Total& other, const Combine& combine) {
    this->value = combine(this->value, other.value);
  }
};

/// A running value for a reduction with no identity. It starts from the first term.
template <typename Value>
struct OptionalTotal : Cell<Value> {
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
    repeat<count>([&](int word) KILN_INLINE { words[word] = __shfl_down_sync(~0U, words[word], distance); });
  } else {
    const unsigned source = min(threadIdx.x + distance, blockDim.x - 1);
    repeat<(count + batch - 1) / batch>([&](int round) KILN_INLINE {
      unsigned* const some = words + round * batch;
      const int left = count - round * batch;
      repeat<batch>([&](int word) KILN_INLINE { if (word < left) exchange[word][threadIdx.x] = some[word]; });
      __syncthreads();
      repeat<batch>([&](int word) KILN_INLINE { if (word < left) some[word] = exchange[word][source]; });
      __syncthreads();
    });
  }
  memcpy(static_cast<void*>(&object), words, sizeof(Object));
}

}  // namespace kiln
