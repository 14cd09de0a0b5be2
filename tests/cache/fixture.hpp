#pragma once

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <vector>

#include "cache/disk_store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_folder.hpp"

namespace kiln::test {

inline cache::Key key_of(int number) {
  return cache::Key(cache::FieldWriter().field("number", std::to_string(number)));
}

/// Fills one block on disk.
inline std::string value_of(int number) {
  return fmt::format("{:.>3000}", fmt::format("value {}", number));
}

/// A disk store that counts what it makes and keeps its warnings.
struct Client {
  explicit Client(const std::filesystem::path& folder, std::uint64_t max_size = 1 << 30,
                  std::chrono::milliseconds patience = std::chrono::seconds(60))
      : store({folder, max_size, [this](auto message) { warnings.emplace_back(message); },
               patience}) {}

  /// Whether the store gave the right value.
  bool gets(int number, const std::function<void()>& while_making = nullptr) {
    const auto make = [&] {
      ++made;
      if (while_making) while_making();
      return value_of(number);
    };
    return store.find_or_make(key_of(number), {compiler, "label", make}) == value_of(number);
  }

  std::string compiler = "compiler 1";
  int made = 0;
  std::vector<std::string> warnings;
  cache::DiskStore store;
};

/// A forked process, which exits with what its function returns.
class Child {
 public:
  explicit Child(const std::function<int()>& body) : id_(fork()) {
    if (id_ != 0) return;
    try {
      _exit(body());
    } catch (...) {
      _exit(255);
    }
  }
  Child(Child&& other) noexcept : id_(std::exchange(other.id_, 0)) {}
  ~Child() { kill(); }

  /// The exit status, or minus the signal that ended it.
  int wait() {
    int status = 0;
    waitpid(std::exchange(id_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  void wait_until_stopped() const { waitpid(id_, nullptr, WUNTRACED); }

  void kill() {
    if (id_ > 0 && ::kill(id_, SIGKILL) == 0) wait();
  }

 private:
  pid_t id_;
};

}  // namespace kiln::test
