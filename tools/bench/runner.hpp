#pragma once

#include "tools/bench/case.hpp"

namespace kiln::bench {

struct Result {
  std::string name;
  Plan plan;
  std::int64_t bytes = 0;
  double microseconds = 0;
  double share = 0;                        ///< Of the copy bandwidth.
  std::optional<std::int64_t> mismatches;  ///< With the general variant, if that was checked.
};

/// Times cases on random data, beside a plain copy on the same device.
class Runner {
 public:
  explicit Runner(std::int64_t copy_bytes);

  const Engine& engine() const { return engine_; }
  /// Bytes a second, read and written together.
  double copy_bandwidth() const { return copy_bandwidth_; }

  /// Compiles on every core, which `run` alone would not.
  void compile(const std::vector<Case>& cases, bool general_too) const;
  Result run(const Case& test, bool check) const;

 private:
  Array make_array(const ArgumentSpec& spec, std::uint64_t seed) const;

  Engine engine_;
  Engine general_{{.general_only = true}};
  Kernel randomize_;
  Kernel count_mismatches_;
  double copy_bandwidth_ = 0;
};

}  // namespace kiln::bench
