// A reduction's running value, and how the threads of a block merge theirs.
#pragma once

#include <kiln/walk.cuh>

namespace kiln {

/// Room for a Value, whatever constructors it has.
template <typename Value, bool = __is_trivial(Value)>
struct Cell {
  Value value;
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

/// For generated source, where `value` may be one of the user's macros.
template <typename Value>
KILN_DEVICE Value& value_of(Total<Value>& total) {
  return total.value;
}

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

/// A thread's Total or OptionalTotal for each of its outputs.
template <typename Partial, int count>
struct alignas(sizeof(Partial) * count % 16 || alignof(Partial) > 16 ? alignof(Partial)
                                                                     : 16) Totals {
  Partial at[count];

  template <typename Combine, int... each>
  KILN_DEVICE void merge(const Totals& others, const Combine& combine, Indices<each...>) {
    (at[each].merge(others.at[each], combine), ...);
  }
};

/// Passes words through shared memory, up to eight at a time.
template <int count, int... word>
KILN_DEVICE void shift_words_down(unsigned* words, unsigned source, unsigned (*exchange)[256],
                                  Indices<word...>) {
  ((exchange[word][threadIdx.x] = words[word]), ...);
  __syncthreads();
  ((words[word] = exchange[word][source]), ...);
  __syncthreads();
  if constexpr (constexpr int left = count - int(sizeof...(word)); left > 0) {
    shift_words_down<left>(words + sizeof...(word), source, exchange,
                           Upto<(left < 8 ? left : 8)>{});
  }
}

/// The `object` of the thread `distance` above this one, counting round 256, or anything if there
/// is none. The whole block calls it.
template <typename Object>
KILN_DEVICE Object shift_down(Object object, unsigned distance, bool within_warp) {
  constexpr int count = (sizeof(Object) + 3) / 4;
  constexpr int batch = count < 8 ? count : 8;
  __shared__ unsigned exchange[batch][256];

  unsigned words[count];
  memcpy(words, static_cast<void*>(&object), sizeof(Object));
  if (!within_warp) {
    shift_words_down<count>(words, (threadIdx.x + distance) % 256, exchange, Upto<batch>{});
  } else if constexpr (count == 1) {
    words[0] = __shfl_down_sync(~0U, words[0], distance);
  } else {
#pragma unroll
    for (unsigned& word : words) word = __shfl_down_sync(~0U, word, distance);
  }
  memcpy(static_cast<void*>(&object), words, sizeof(Object));
  return object;
}

/// A thread's place among those that share an output.
struct Sharer {
  unsigned lane;
  unsigned lanes;
  unsigned threads_apart;
};

/// Leaves the merged totals in the first lane. The whole block calls it.
template <typename Sums, typename Combine, typename Each>
KILN_DEVICE void merge_sharers(Sums& totals, Sharer sharer, unsigned first_distance, bool in_warps,
                               const Combine& combine, Each each) {
#pragma unroll 1
  for (unsigned distance = first_distance; distance > 0; distance /= 2) {
    const Sums above =
        shift_down(totals, distance * sharer.threads_apart, in_warps && distance < 32);
    if (sharer.lane < distance && sharer.lane + distance < sharer.lanes)
      totals.merge(above, combine, each);
  }
}

}  // namespace kiln
