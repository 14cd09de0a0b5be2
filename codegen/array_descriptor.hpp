// The host's half of device/kiln/carray.cuh.
#pragma once

#include <kiln/dims.hpp>

#include <cstddef>
#include <span>

namespace kiln::codegen {

/// The bytes of a `CArray<T, rank>` or a `CIndexer<rank>`, as a kernel argument.
class Descriptor {
 public:
  /// The address is the first word. `strides` are in bytes.
  static Descriptor of_array(const void* data, const Dims& shape, const Dims& strides);
  static Descriptor of_indexer(const Dims& shape);

  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(words_, size_)); }

 private:
  Descriptor() {}  // NOLINT(modernize-use-equals-default): "= default" would zero the words.
  void add(std::int64_t word) { words_[size_++] = word; }
  void add(const Dims& dims);

  std::int64_t words_[2 + 2 * max_rank];
  std::size_t size_ = 0;
};

}  // namespace kiln::codegen
