#include "codegen/array_descriptor.hpp"

namespace kiln::codegen {

Descriptor Descriptor::of_array(const void* data, const Dims& shape, const Dims& strides) {
  Descriptor descriptor;
  descriptor.add(reinterpret_cast<std::intptr_t>(data));
  descriptor.add(element_count(shape));
  descriptor.add(shape);
  descriptor.add(strides);
  return descriptor;
}

Descriptor Descriptor::of_indexer(const Dims& shape) {
  Descriptor descriptor;
  descriptor.add(element_count(shape));
  descriptor.add(shape);
  descriptor.add(Dims::filled(shape.size(), 0));
  return descriptor;
}

void Descriptor::add(const Dims& dims) {
  for (const std::int64_t value : dims) add(value);
  if (dims.empty()) add(0);  // C++ has no arrays of length zero.
}

}  // namespace kiln::codegen
