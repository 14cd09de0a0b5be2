#include "engine/resources.hpp"

#include <fmt/core.h>

#include <charconv>

namespace kiln::detail {
namespace {

struct Multiprocessor {
  int sm;
  int max_warps;
  int max_blocks;
  int shared_kilobytes;
};

// From the CUDA Programming Guide's table of compute capabilities, and cuda_occupancy.h.
constexpr Multiprocessor multiprocessors[] = {
    {70, 64, 32, 96},   {75, 32, 16, 64},   {80, 64, 32, 164},  {86, 48, 16, 100},
    {87, 48, 16, 164},  {89, 48, 24, 100},  {90, 64, 32, 228},  {100, 64, 32, 228},
    {103, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100}, {121, 48, 24, 100}};

int round_up(int value, int unit) { return (value + unit - 1) / unit * unit; }

std::optional<double> occupancy_of(const Resources& used, Dim3 block, runtime::Target target) {
  const auto* limits = std::ranges::find(multiprocessors, target.sm, &Multiprocessor::sm);
  if (limits == std::end(multiprocessors)) return std::nullopt;
  constexpr int warp_size = 32;
  constexpr std::uint64_t max_threads = 1024;
  const std::uint64_t threads = std::max<std::uint64_t>(1, 1ULL * block.x * block.y * block.z);
  if (threads > max_threads) return 0.0;
  const int block_warps = round_up(static_cast<int>(threads), warp_size) / warp_size;

  // Each of four partitions has 16K registers, and gives them to a warp 256 at a time.
  const int warps_by_registers =
      4 * (16384 / round_up(std::max(used.registers, 1) * warp_size, 256));
  // From sm_80 on, the system takes 1 KB of each block's shared memory.
  const int block_shared =
      target.sm >= 80 ? round_up(used.shared_bytes + 1024, 128) : round_up(used.shared_bytes, 256);
  const int blocks = std::min({limits->max_blocks, limits->max_warps / block_warps,
                               warps_by_registers / block_warps,
                               limits->shared_kilobytes * 1024 / std::max(block_shared, 1)});
  return static_cast<double>(blocks * block_warps) / limits->max_warps;
}

/// The number just before `unit` in `report`, or zero if there is none.
int count_of(std::string_view report, std::string_view unit) {
  const std::size_t end = report.find(unit);
  if (end == std::string_view::npos) return 0;
  int count = 0;
  std::from_chars(&report[report.rfind(' ', end - 1) + 1], &report[end], count);
  return count;
}

}  // namespace

std::optional<Resources> read_resources(std::string_view log, std::string_view entry,
                                        const Plan& plan, runtime::Target target) {
  constexpr std::string_view heading = "Compiling entry function '";
  const std::size_t start =
      log.find(fmt::format("{}{}{}", heading, entry, entry.empty() ? "" : "'"));
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view report = log.substr(start, log.find(heading, start + 1) - start);

  Resources used{.registers = count_of(report, " registers"),
                 .stack_bytes = count_of(report, " bytes stack frame"),
                 .spill_store_bytes = count_of(report, " bytes spill stores"),
                 .spill_load_bytes = count_of(report, " bytes spill loads"),
                 .shared_bytes =
                     count_of(report, " bytes smem") + static_cast<int>(plan.dynamic_shared_bytes)};
  used.occupancy = occupancy_of(used, plan.block, target);
  return used;
}

}  // namespace kiln::detail
