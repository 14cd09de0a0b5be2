// What Kiln keeps in a bundle: binaries under their cache keys, each kernel's headers, the kernel
// file, and a manifest of targets.
#pragma once

#include <list>
#include <map>
#include <mutex>

#include "cache/bundle.hpp"
#include "engine/request.hpp"

namespace kiln::detail {

/// An engine's bundles. The first that has a binary supplies it.
class Bundles {
 public:
  /// Throws a file error that names any bundle that is absent or damaged.
  explicit Bundles(const Settings& settings);

  /// The headers that a bundle carries for this kernel.
  HeaderFiles headers_of(const Recipe& recipe) const;

  /// Failing the target itself, it takes the nearest older GPU's cubin if that runs, or its PTX.
  std::optional<runtime::Binary> find(const Request& request) const;

  void ignore_binaries() { targets_.clear(); }

  /// A remark in brackets on why the bundles did not help, or nothing.
  std::string explain_miss(const Request& request) const;

  /// Names the targets, for people. Throws a file error if a bundle's binaries are of no use.
  std::string describe() const;

 private:
  struct Loaded {
    std::string name;
    cache::Bundle items;
    bool is_outdated = false;  ///< From another generator, so that no key of it will match.
  };

  void add(const std::string& name, std::string_view bytes);

  std::list<std::string> files_;
  std::vector<Loaded> bundles_;
  std::vector<runtime::Target> targets_;  ///< Of all bundles, the newest first.
};

/// Collects binaries from any number of threads.
class BundleWriter {
 public:
  void add(const Request& request, const runtime::Binary& binary);

  /// The same binaries give the same bytes, in whatever order they were added.
  std::string finish(std::string kernel_file) &&;

 private:
  std::mutex mutex_;
  cache::Bundle::Items items_;
  std::map<std::string, std::string> generator_of_target_;
};

std::string_view kernel_file_in(const cache::Bundle& bundle);

}  // namespace kiln::detail
