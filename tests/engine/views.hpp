// Arrays with awkward layouts, each mirrored on the host, where plain loops give the right answer.
#pragma once

#include <algorithm>
#include <cstring>
#include <random>

#include "tests/support/engine.hpp"
#include "tests/support/placement.hpp"

namespace kiln::test {

/// A view of random whole numbers, in a buffer with unused zones on both sides.
class Mirrored {
 public:
  Mirrored(DType dtype, const Dims& shape, const Placement& placement, std::mt19937_64& random) {
    constexpr std::int64_t guard = 64;
    const int size = size_of(dtype);
    const Placed placed(shape, placement);
    host_buffer_ = Array::empty_on_host({placed.end + 2 * guard}, dtype);
    visit_dtype(dtype, [&]<typename T>(T) {
      std::array<T, 16> values{};
      for (int value = 0; value < 16; ++value) values[value] = Scalar(value).as<T>();
      std::generate_n(static_cast<T*>(host_buffer_.data()), host_buffer_.size(),
                      [&] { return values[random() % values.size()]; });
    });
    device_buffer_ = engine().upload(host_buffer_);
    const auto view_of = [&](const Array& buffer) {
      return ExternalMemory{static_cast<std::byte*>(buffer.data()) + (guard + placed.first) * size,
                            dtype, shape, placed.byte_strides(size)};
    };
    host = Array::on_host(view_of(host_buffer_));
    device = engine().wrap(view_of(device_buffer_));
  }

  /// The element that `at` meets when the view is broadcast.
  std::byte* element(const Dims& at) const {
    auto* address = static_cast<std::byte*>(host.data());
    for (int axis = 0; axis < host.rank(); ++axis) {
      if (host.shape()[axis] > 1)
        address += at[at.size() - host.rank() + axis] * host.strides()[axis];
    }
    return address;
  }

  std::int64_t get(const Dims& at) const {
    return Scalar::load(host.dtype(), element(at)).as<std::int64_t>();
  }

  void set(const Dims& at, std::int64_t value) const {
    std::memcpy(element(at), Scalar(value).to(host.dtype()).data(), size_of(host.dtype()));
  }

  /// Compares the whole buffers, and so also finds a write outside the view.
  bool device_matches_host() const {
    return std::memcmp(device_buffer_.download().data(), host_buffer_.data(),
                       host_buffer_.bytes()) == 0;
  }

  ArgumentSpec spec() const {
    return {host.dtype(), host.shape(), host.strides(),
            reinterpret_cast<std::intptr_t>(device.data()) % 256};
  }

  Array host;
  Array device;

 private:
  Array host_buffer_;
  Array device_buffer_;
};

/// Calls `visit(coordinates, position)` for each element, in C order.
void for_each_element(const Dims& shape, auto visit) {
  Dims at = Dims::filled(shape.size(), 0);
  for (std::int64_t position = 0, count = element_count(shape); position < count; ++position) {
    visit(at, position);
    for (int axis = shape.size() - 1; axis >= 0 && ++at[axis] == shape[axis]; --axis) at[axis] = 0;
  }
}

/// With no GPU, this is as near as a test gets to running the variant on one.
inline void check_compiles_for_gpus(const Kernel& kernel, const Plan& plan) {
  if (engine().device().is_gpu) return;
  static int turn = 0;
  const char* const in_turn[] = {"sm_75", "sm_86", "sm_89", "sm_100", "sm_120"};
  for (const char* const arch : {"sm_80", "sm_90", in_turn[turn++ % std::size(in_turn)]}) {
    CHECK(contains(kernel.compile(plan.variant, arch).ptx, std::string(".target ") + arch));
  }
}

}  // namespace kiln::test
