#pragma once

#include <span>
#include <vector>

#include "codegen/layout.hpp"

namespace kiln::codegen {

/// Builds one of the device's launch structs, each of which is a row of Index values.
class LaunchWords {
 public:
  explicit LaunchWords(bool wide) : wide_(wide) {}

  void add(std::int64_t value);
  void add(std::span<const std::int64_t> values);

  /// A kiln::Divider.
  void add_divider(std::int64_t divisor);

  /// A kiln::Walk. A `fixed_rank` of 0 pads it to the largest rank.
  void add_walk(std::span<const Axis> axes, int fixed_rank, std::span<const std::int64_t> origins,
                std::span<const std::int64_t> lane_steps);

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  bool wide_;
  std::vector<std::byte> bytes_;
};

}  // namespace kiln::codegen
