#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "runtime/device.hpp"

namespace kiln::detail {

/// The most recently loaded modules. Programs often make the same kernel again and again, and
/// unloading waits for the device.
class ModuleCache {
 public:
  explicit ModuleCache(runtime::Device& device) : device_(device) {}

  std::shared_ptr<runtime::Module> load(std::shared_ptr<const runtime::Binary> binary);

 private:
  struct Entry {
    std::shared_ptr<const runtime::Binary> binary;
    std::shared_ptr<runtime::Module> module;
  };

  runtime::Device& device_;
  std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace kiln::detail
