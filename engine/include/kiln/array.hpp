#pragma once

#include <kiln/dims.hpp>
#include <kiln/dtype.hpp>
#include <kiln/scalar.hpp>
#include <kiln/slice.hpp>
#include <kiln/stream.hpp>

#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <variant>
#include <vector>

namespace kiln {

namespace detail {
class Storage;
}

struct NewAxis {};
struct Ellipsis {};

/// One entry of a NumPy basic index. An integer drops its axis.
using Subscript = std::variant<std::int64_t, Slice, NewAxis, Ellipsis>;

/// Memory that someone else allocated.
struct ExternalMemory {
  void* data = nullptr;  ///< The first element.
  DType dtype = DType::float32;
  Dims shape{};
  std::optional<Dims> strides{};  ///< In bytes; C order if absent.
  bool writable = true;
  std::shared_ptr<void> owner{};  ///< Held until no array refers to the memory.
};

/// A strided view of memory on a device or on the host. Copies and views share the memory, which
/// lives as long as any of them, even past its Engine.
class KILN_API Array {
 public:
  /// Refers to nothing: what a kernel with no output returns.
  Array() {}  // NOLINT(modernize-use-equals-default): "= default" would zero the unused Dims.

  /// A new, uninitialised array in host memory.
  static Array empty_on_host(const Dims& shape, DType dtype);

  /// Views host memory without a copy.
  static Array on_host(ExternalMemory memory);

  /// Views `values`, which must outlive the array, as one axis. Const elements are read-only.
  template <std::ranges::contiguous_range Values>
    requires Element<std::ranges::range_value_t<Values>>
  static Array on_host(Values&& values) {
    using T = std::ranges::range_value_t<Values>;
    return on_host({.data = const_cast<T*>(std::ranges::data(values)),
                    .dtype = dtype_of<T>,
                    .shape = {std::ranges::ssize(values)},
                    .writable = std::ranges::output_range<Values, T>});
  }

  explicit operator bool() const { return storage_ != nullptr; }

  DType dtype() const { return dtype_; }
  const Dims& shape() const { return shape_; }
  const Dims& strides() const { return strides_; }  ///< In bytes.
  int rank() const { return shape_.size(); }
  std::int64_t size() const { return element_count(shape_); }
  std::int64_t bytes() const { return size() * size_of(dtype_); }
  void* data() const { return data_; }  ///< The first element.
  bool is_contiguous() const { return is_c_contiguous(shape_, strides_, size_of(dtype_)); }
  bool is_writable() const { return writable_; }
  bool is_on_host() const;
  /// The ordinal of the GPU whose memory this is. Nothing for the host or the CPU device.
  std::optional<int> gpu() const;

  Array index(std::span<const Subscript> subscripts) const;
  Array index(std::initializer_list<Subscript> subscripts) const {
    return index(std::span(subscripts));
  }
  Array slice(int axis, const Slice& slice) const;
  /// Reverses the axes.
  Array transpose() const;
  Array transpose(const Dims& axes) const;
  /// A view where the strides allow one, else a copy, as in NumPy. One extent may be -1.
  Array reshape(const Dims& shape, const Stream* stream = nullptr) const;
  /// The same bytes as another dtype. If its size differs, the last axis, which must be contiguous,
  /// grows or shrinks to fit.
  Array view(DType dtype) const;

  /// A new C-ordered array in the same place, with the same values.
  Array copy(const Stream* stream = nullptr) const;
  /// Takes the values of `source`, of the same shape and dtype, from the host or the device.
  void copy_from(const Array& source, const Stream* stream = nullptr) const;
  void fill(const Scalar& value, const Stream* stream = nullptr) const;

  /// A C-ordered copy in host memory. It waits for Kiln's work on this array, on every stream.
  Array download(const Stream* stream = nullptr) const;

  /// The values in C order. `T` must match the dtype.
  template <Element T>
  std::vector<T> to_vector() const {
    if constexpr (std::same_as<T, bool>) {
      std::vector<std::uint8_t> values(size());
      download_to(values.data(), DType::boolean);
      return {values.begin(), values.end()};
    } else {
      std::vector<T> values(size());
      download_to(values.data(), dtype_of<T>);
      return values;
    }
  }

  /// The value of an array that has one element.
  Scalar item() const;

  /// Hands the array to another library, which will use it on the CUstream `stream`: that stream
  /// waits for Kiln's work on the array, and the memory is not reused while it may be busy there.
  void share_with(std::uintptr_t stream) const;

 private:
  friend detail::Access;

  void download_to(void* values, DType dtype) const;

  std::shared_ptr<detail::Storage> storage_;
  void* data_ = nullptr;
  DType dtype_ = DType::float32;
  bool writable_ = true;
  Dims shape_;
  Dims strides_;
};

}  // namespace kiln
