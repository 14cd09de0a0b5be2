#pragma once

#include <kiln/kernel_file.hpp>

#include <atomic>

#include "engine/settings.hpp"

namespace kiln::detail {

/// Adds the variants that run to the kernel file that KILN_RECORD names. Any number of threads and
/// processes may share the file. A failure stops the recording with a warning, and not the run.
class Recorder {
 public:
  explicit Recorder(const Settings& settings)
      : path_(settings.record), log_(settings.log), is_on_(!path_.empty()) {}

  bool is_on() const { return is_on_; }

  /// A raw module has no variants, and gives an empty one.
  void record(const KernelEntry& kernel, std::string_view variant);

 private:
  bool try_to_record(const KernelEntry& kernel, std::string_view variant) const;

  std::filesystem::path path_;
  Log log_;
  std::atomic<bool> is_on_;
};

}  // namespace kiln::detail
