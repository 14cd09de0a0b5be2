#include "engine/external_memory.hpp"

#include "core/limits.hpp"
#include "engine/access.hpp"
#include "engine/storage.hpp"

namespace kiln::detail {

Array view_external(ExternalMemory memory, StreamState* home) {
  const int size = size_of(memory.dtype);
  const Dims& shape = memory.shape;
  const Dims natural = c_strides(shape, size);
  Dims strides = memory.strides.value_or(natural);
  if (strides.size() != shape.size()) {
    fail(ErrorKind::value, "strides {} do not match shape {}", to_string(strides),
         to_string(shape));
  }
  const bool is_empty = element_count(shape) == 0;
  if (memory.data == nullptr && !is_empty) fail(ErrorKind::value, "the array's address is null");

  // Host memory is only ever copied. A kernel loads whole elements, and needs them aligned.
  bool aligned =
      home == nullptr || is_empty || reinterpret_cast<std::uintptr_t>(memory.data) % size == 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (is_empty || (shape[axis] == 1 && strides[axis] % size != 0)) strides[axis] = natural[axis];
    aligned &= home == nullptr || strides[axis] % size == 0;
  }
  limits::check_span(shape, strides);
  if (!aligned) {
    fail(ErrorKind::value,
         "the address and strides of a {} array on the device must be multiples of {}",
         name_of(memory.dtype), size);
  }
  return Access::make_array(std::make_shared<Storage>(home, std::move(memory.owner)), memory.data,
                            memory.dtype, shape, strides, memory.writable);
}

}  // namespace kiln::detail
