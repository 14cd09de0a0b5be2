#include "engine/worker_processes.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <memory>
#include <vector>

namespace kiln::detail {
namespace {

struct Counters {
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;
  std::atomic<std::size_t> tally = 0;
};

/// The counters, in memory that forking does not copy, and the children that use them.
class Crew {
 public:
  Crew() {
    void* const memory =
        mmap(nullptr, sizeof(Counters), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    counters_ = new (memory) Counters;
  }
  Crew(const Crew&) = delete;
  ~Crew() {
    wait();
    munmap(counters_, sizeof(Counters));
  }

  Counters& counters() const { return *counters_; }

  /// If the system refuses another process, the others do its share.
  void start(const std::function<void()>& work) noexcept {
    const pid_t child = fork();
    if (child > 0) children_.push_back(child);
    if (child != 0) return;
    work();
    _exit(0);
  }

  void wait() {
    for (const pid_t child : children_) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    children_.clear();
  }

 private:
  Counters* counters_;
  std::vector<pid_t> children_;
};

}  // namespace

std::size_t share_among_processes(std::size_t count, std::size_t processes,
                                  const std::function<std::size_t(std::size_t)>& job,
                                  const std::function<void(std::size_t)>& on_progress) {
  Crew crew;
  Counters& shared = crew.counters();
  const auto work_as_child = [&] {
    for (std::size_t index = shared.next++; index < count; index = shared.next++) {
      shared.tally += job(index);
      ++shared.done;
    }
  };
  for (std::size_t index = shared.next++; index < count; index = shared.next++) {
    job(index);
    on_progress(++shared.done);
    // The children start after the first job, and so inherit whatever it had to load.
    for (; processes > 1; --processes) crew.start(work_as_child);
  }
  crew.wait();
  return shared.tally;
}

}  // namespace kiln::detail
