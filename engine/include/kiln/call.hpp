// What a kernel is called with.
#pragma once

#include <kiln/array.hpp>
#include <kiln/loop_options.hpp>

namespace kiln {

/// An array or a scalar. It refers to the array, and so lives no longer than the call.
class Argument {
 public:
  Argument() = default;
  Argument(const Array& array) : array_(&array) {}
  Argument(const Scalar& scalar) : scalar_(scalar) {}
  template <Element T>
  Argument(T value) : scalar_(value) {}

  /// Null for a scalar.
  const Array* array() const { return array_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  const Array* array_ = nullptr;
  Scalar scalar_;
};

struct CallOptions : LoopOptions {
  const Stream* stream = nullptr;  ///< The legacy default stream if null.
};

/// A setting among the arguments of a call, as in `sum(x, kiln::axis(0), kiln::keepdims())`.
template <auto field, typename Value>
struct Setting {
  Value value;
  void apply(CallOptions& options) const { options.*field = value; }
};

inline Setting<&CallOptions::axes, Dims> axis(std::int64_t axis) { return {{axis}}; }
inline Setting<&CallOptions::axes, Dims> axes(const Dims& axes) { return {axes}; }
inline Setting<&CallOptions::keepdims, bool> keepdims(bool keep = true) { return {keep}; }
inline Setting<&CallOptions::size, std::int64_t> size(std::int64_t size) { return {size}; }
inline Setting<&CallOptions::block_size, int> block_size(int threads) { return {threads}; }
inline Setting<&CallOptions::range, Slice> range(const Slice& range) { return {range}; }
inline Setting<&CallOptions::stream, const Stream*> on(const Stream& stream) { return {&stream}; }

}  // namespace kiln
