#include "tests/soak/footprint.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include "tests/embedding/host.hpp"

/// The sanitizers replace malloc, and define this.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] std::size_t
__sanitizer_get_current_allocated_bytes();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace kiln::test {
namespace {

bool is_sanitized() { return __sanitizer_get_current_allocated_bytes != nullptr; }

std::size_t heap_bytes() {
  if (is_sanitized()) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

std::size_t resident_bytes() {
  malloc_trim(0);
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * getpagesize();
}

std::size_t open_files() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

std::size_t pool_bytes() {
  const PrimaryContext context;
  // Too large for the pool to keep it aside when it is freed.
  const Array probe = engine().empty({16 << 20}, DType::uint8);
  CUmemoryPool pool = nullptr;
  cuuint64_t used = 0;
  REQUIRE(
      DRIVER(cuPointerGetAttribute)(static_cast<void*>(&pool), CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                    reinterpret_cast<CUdeviceptr>(probe.data())) == CUDA_SUCCESS);
  REQUIRE(DRIVER(cuMemPoolGetAttribute)(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used) ==
          CUDA_SUCCESS);
  return used;
}

std::size_t gpu_bytes() {
  const PrimaryContext context;
  std::size_t free = 0;
  std::size_t total = 0;
  REQUIRE(DRIVER(cuMemGetInfo)(&free, &total) == CUDA_SUCCESS);
  return total - free;
}

struct Gauge {
  std::string_view name;
  std::size_t (*read)();
  std::size_t slack;
  std::size_t peak = 0;
};

/// The CPU device's memory is in the heap. The driver has caches of its own there.
std::vector<Gauge> list_gauges() {
  const bool is_gpu = engine().device().is_gpu;
  std::vector<Gauge> gauges{{"heap", heap_bytes, is_gpu ? 4U << 20 : 256U << 10},
                            {"files", open_files, 0}};
  // A sanitizer keeps freed memory resident on purpose.
  if (!is_sanitized()) gauges.push_back({"resident", resident_bytes, 32 << 20});
  if (is_gpu) {
    gauges.push_back({"pool", pool_bytes, 1 << 20});
    // A pool grows by 32 MiB, with the number of arrays that happen to be alive at once.
    gauges.push_back({"GPU", gpu_bytes, 64 << 20});
  }
  return gauges;
}

std::vector<Gauge> peaks_after(int rounds, const std::function<void()>& round) {
  std::vector<Gauge> gauges = list_gauges();
  for (int done = 0; done < rounds; ++done) {
    round();
    engine().synchronize();
    for (Gauge& gauge : gauges) gauge.peak = std::max(gauge.peak, gauge.read());
  }
  return gauges;
}

}  // namespace

void check_stays_flat(std::string_view name, int warm_up_rounds, int rounds,
                      const std::function<void()>& round) {
  const std::vector<Gauge> warm = peaks_after(warm_up_rounds, round);
  const std::vector<Gauge> later = peaks_after(rounds, round);
  std::string report(name);
  for (std::size_t at = 0; at < warm.size(); ++at) {
    report += fmt::format("; {} {} {:+}", warm[at].name, warm[at].peak,
                          static_cast<std::int64_t>(later[at].peak - warm[at].peak));
    INFO(warm[at].name);
    CHECK(later[at].peak <= warm[at].peak + warm[at].slack);
  }
  fmt::print("{}\n", report);
}

}  // namespace kiln::test
