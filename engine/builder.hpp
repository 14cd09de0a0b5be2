#pragma once

#include <kiln/engine.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/settings.hpp"
#include "engine/user_headers.hpp"
#include "runtime/compiler.hpp"

namespace kiln::detail {

/// Says which binary is wanted, and how to write its source if nobody has it yet.
struct Recipe {
  std::string kernel_name;  ///< For messages.
  /// Every string of the definition, in an order fixed by its kind. All are part of the key, and
  /// are searched for `#include` lines.
  std::vector<std::string> definition;
  std::vector<std::string> options;  ///< The user's; `-I` says where their headers are.
  std::string variant;
  /// Called only on a miss. The builder adds the built-in and the user's headers.
  std::function<runtime::Source()> emit;
};

class BundleWriter;

/// Finds a recipe's binary in memory, in a bundle or on disk, or else compiles it. It needs no
/// device, and threads that want different binaries compile in parallel.
class Builder {
 public:
  explicit Builder(const Settings& settings);
  ~Builder();

  /// Throws an `unavailable` error if the binary is nowhere and cannot be compiled.
  std::shared_ptr<const runtime::Binary> build(const Recipe& recipe, runtime::Target target);

  /// The recipe's headers, from their files or else from a bundle.
  UserHeaders headers_of(const Recipe& recipe) const;

  /// From now on bundles lend only their headers, and all that is built is added to `writer`, if
  /// there is one.
  void precompile_for(BundleWriter* writer);

  EngineStats stats() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace kiln::detail
