// Arrays with awkward layouts, each mirrored on the host, where plain loops give the right answer.
#pragma once

#include <algorithm>
#include <cstring>
#include <random>

#include "tests/support/engine.hpp"

namespace kiln::test {

/// How a view lies in its buffer.
struct Placement {
  Dims order{};              ///< Its axes from slowest to fastest in memory; C order if empty.
  Dims steps{};              ///< Along each axis; negative runs backwards. All 1 if empty.
  std::int64_t padding = 0;  ///< Unused elements after each run of the fastest axis.
  std::int64_t offset = 0;   ///< Elements from an aligned address.
};

/// A view of random whole numbers, in a buffer with unused zones on both sides.
class Mirrored {
 public:
  Mirrored(DType dtype, const Dims& shape, Placement placement, std::mt19937_64& random) {
    constexpr std::int64_t guard = 64;
    const int size = size_of(dtype);
    for (int axis = placement.order.size(); axis < shape.size(); ++axis)
      placement.order.push_back(axis);
    while (placement.steps.size() < shape.size()) placement.steps.push_back(1);

    Dims strides = shape;
    std::int64_t span = 1;
    std::int64_t first = guard + placement.offset;
    for (int at = shape.size() - 1; at >= 0; --at) {
      const auto axis = static_cast<int>(placement.order[at]);
      const std::int64_t step = placement.steps[axis];
      strides[axis] = span * step * size;
      if (step < 0) first -= span * step * (shape[axis] - 1);
      span = span * std::abs(step) * shape[axis] + std::exchange(placement.padding, 0);
    }

    host_buffer_ = Array::empty_on_host({span + placement.offset + 2 * guard}, dtype);
    visit_dtype(dtype, [&]<typename T>(T) {
      std::array<T, 16> values{};
      for (int value = 0; value < 16; ++value) values[value] = Scalar(value).as<T>();
      std::generate_n(static_cast<T*>(host_buffer_.data()), host_buffer_.size(),
                      [&] { return values[random() % values.size()]; });
    });
    device_buffer_ = engine().upload(host_buffer_);
    const auto view_of = [&](const Array& buffer) {
      return ExternalMemory{static_cast<std::byte*>(buffer.data()) + first * size, dtype, shape,
                            strides};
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

/// KILN_TEST_CASES lengthens the random tests, and KILN_TEST_SEED varies them.
inline std::int64_t setting(const char* name, std::int64_t otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr ? std::stoll(value) : otherwise;
}

/// Extents near the sizes at which the schedules change, with a product of at most `budget`.
inline Dims random_shape(std::mt19937_64& random, std::int64_t budget) {
  constexpr std::int64_t extents[] = {1,  2,  3,  4,  5,   7,   8,   12,  16,  17,   31,   32,
                                      33, 63, 64, 65, 100, 128, 255, 256, 513, 1000, 4096, 5003};
  Dims shape;
  for (auto rank = 1 + random() % 5; rank > 0; --rank) {
    std::int64_t extent = 0;
    do {
      extent = extents[random() % std::size(extents)];
    } while (extent > budget);
    budget /= extent;
    shape.push_back(extent);
  }
  std::ranges::shuffle(shape, random);
  return shape;
}

inline Placement random_placement(std::mt19937_64& random, int rank) {
  const auto sometimes = [&](int one_in) { return random() % one_in == 0; };
  Placement placement;
  for (int axis = 0; axis < rank; ++axis) {
    placement.order.push_back(axis);
    placement.steps.push_back((sometimes(10) ? -1L : 1L) * (sometimes(12) ? 2 : 1));
  }
  if (sometimes(3)) std::ranges::shuffle(placement.order, random);
  if (sometimes(5)) placement.padding = static_cast<std::int64_t>(random() % 9);
  if (sometimes(4)) placement.offset = static_cast<std::int64_t>(random() % 16);
  return placement;
}

/// Some axes shrink to 1, to be broadcast.
inline Dims randomly_broadcast(std::mt19937_64& random, Dims shape) {
  const bool broadcasts = random() % 2 == 0;
  for (std::int64_t& extent : shape) {
    if (broadcasts && random() % 2 == 0) extent = 1;
  }
  return shape;
}

inline DType random_dtype(std::mt19937_64& random) {
  constexpr DType dtypes[] = {DType::uint8, DType::int16, DType::float32, DType::int64};
  return dtypes[random() % std::size(dtypes)];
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
