#pragma once

#include <kiln/call.hpp>

#include <functional>
#include <vector>

#include "engine/chunks.hpp"
#include "engine/lanes.hpp"

namespace kiln::detail {

/// Whether two arrays name the same elements in the same way.
bool is_same_view(const Array& a, const Array& b);

/// Host arrays whose chunks travel together. They are packed with those only read first and those
/// only written last, so that a chunk takes one upload and one download.
class Cargo {
 public:
  /// `host` has the loop's rank. An array that is added twice is one array on the device too.
  void add(int parameter, const Array& host, bool is_read, bool is_written);

  /// What a chunk with these extents takes.
  std::int64_t bytes(const Dims& extents) const;

  /// Brings the chunk `box` to `device`, its axes in `order`, and calls `work` with the parts in
  /// place of their parameters in `arguments`. Then it brings back what was written.
  void carry(const Lane& lane, const Array& device, const Box& box, const Dims& order,
             std::vector<Argument> arguments,
             const std::function<void(std::span<const Argument>)>& work) const;

 private:
  struct Item {
    Array host;
    std::vector<int> parameters;
    bool is_read = false;
    bool is_written = false;

    std::int64_t bytes(const Dims& extents) const;
  };

  std::vector<Item> items_;
};

}  // namespace kiln::detail
