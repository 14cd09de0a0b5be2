#pragma once

#include <kiln/engine.hpp>

#include "tests/property/expression.hpp"

namespace kiln::test {

/// The host's copy of some device memory, whose elements are whole numbers. A complex element holds
/// the sum of its parts.
class Buffer {
 public:
  /// Random elements, up to the next multiple of 16 bytes, since kernels may read that far.
  Buffer(DType dtype, std::int64_t size, Dice& dice);
  explicit Buffer(Array host) : host_(std::move(host)) {}

  const Array& host() const { return host_; }

  Values read(const Values& offsets) const;
  /// Integers wrap and reals round, as they do in C++.
  void write(const Values& offsets, const Values& values) const;

  /// Describes the first element that `actual`, also on the host, has wrong.
  std::optional<std::string> find_difference(const Array& actual) const;

 private:
  Array host_;
};

/// The offset of each element of a loop, in C order.
Values offsets_of(const Dims& shape, const Dims& strides, std::int64_t first = 0);

}  // namespace kiln::test
