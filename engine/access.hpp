#pragma once

#include <kiln/engine.hpp>

#include "codegen/call.hpp"

namespace kiln::detail {

/// The engine's way into the public handles, whose state is private to it.
struct Access {
  template <typename Handle>
  static const auto& state(const Handle& handle) {
    return handle.state_;
  }

  template <typename Handle, typename State>
  static Handle make(std::shared_ptr<State> state) {
    return Handle(std::move(state));
  }

  /// Throws a value error for an array that refers to nothing.
  static Storage& storage(const Array& array);

  static Array make_array(std::shared_ptr<Storage> storage, void* data, DType dtype,
                          const Dims& shape, const Dims& strides, bool writable = true) {
    Array array;
    array.storage_ = std::move(storage);
    array.data_ = data;
    array.dtype_ = dtype;
    array.writable_ = writable;
    array.shape_ = shape;
    array.strides_ = strides;
    return array;
  }

  /// Other elements that the storage of `base` stands for.
  static Array view(const Array& base, void* data, DType dtype, const Dims& shape,
                    const Dims& strides) {
    return make_array(base.storage_, data, dtype, shape, strides, base.writable_);
  }

  /// The same elements, read as another dtype of the same size.
  static Array reinterpret(Array array, DType dtype) {
    array.dtype_ = dtype;
    return array;
  }

  /// The same first element, under another shape and strides.
  static Array with_layout(const Array& array, const Dims& shape, const Dims& strides) {
    return make_array(array.storage_, array.data_, array.dtype_, shape, strides, array.writable_);
  }

  /// Null for an array that refers to nothing.
  static Storage* find_storage(const Array& array) { return array.storage_.get(); }
};

inline codegen::Operand operand_of(const Array& array) {
  return {array.dtype(), false, array.shape(), array.strides(),
          reinterpret_cast<std::uintptr_t>(array.data())};
}

}  // namespace kiln::detail
