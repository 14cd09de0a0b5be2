#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "cache/folder.hpp"

namespace kiln::cache {

/// Values in a folder that any number of threads and processes share. Every fault of the folder is
/// a miss, and only the first is reported.
class DiskStore {
 public:
  struct Options {
    std::string folder;  ///< Empty if there is none.
    std::uint64_t max_size;
    std::function<void(std::string_view message)> warn;
    /// How long to wait for another process that is making the same value.
    std::chrono::milliseconds patience = std::chrono::seconds(10);
  };

  /// What makes a value that the folder lacks.
  struct Producer {
    std::string identity;  ///< Only entries stored under this identity are used.
    std::string label;     ///< Says what the value is, for people.
    std::function<std::string()> make;
  };

  explicit DiskStore(Options options) : options_(std::move(options)), folder_(options_.folder) {}

  /// With no `producer`, any producer's entry will do.
  std::optional<std::string> find(const Key& key, const std::optional<std::string>& producer) const;

  /// Processes that miss at the same time wait for one of them to make the value. It throws only
  /// what `make` throws.
  std::string find_or_make(const Key& key, const Producer& producer) const;

 private:
  std::optional<std::string> find_from_any_producer(const Key& key) const;
  std::optional<std::string> read(const std::string& path, const Key& key) const;
  /// Runs `step`, and turns its failure into the warning.
  template <typename Step>
  void tolerate(Step step) const;

  Options options_;
  Folder folder_;
  mutable std::atomic_flag warned_;
  mutable std::mutex mutex_;
  mutable std::string last_listed_;
};

}  // namespace kiln::cache
