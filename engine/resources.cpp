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

constexpr int warp_size = 32;

const Multiprocessor* limits_of(runtime::Target target) {
  const auto* limits = std::ranges::find(multiprocessors, target.sm, &Multiprocessor::sm);
  return limits != std::end(multiprocessors) ? limits : nullptr;
}

int warps_of(int threads) { return round_up(threads, warp_size) / warp_size; }

std::optional<double> occupancy_of(const Resources& used, Dim3 block, runtime::Target target) {
  const Multiprocessor* const limits = limits_of(target);
  if (limits == nullptr) return std::nullopt;
  constexpr std::uint64_t max_threads = 1024;
  const std::uint64_t asked = std::max<std::uint64_t>(1, 1ULL * block.x * block.y * block.z);
  if (asked > max_threads) return 0.0;
  const auto threads = static_cast<int>(asked);
  const int warps = resident_blocks(used, threads, target).value_or(0) * warps_of(threads);
  return static_cast<double>(warps) / limits->max_warps;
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

int spilled_bytes(std::string_view log) {
  constexpr std::string_view unit = " bytes spill stores";
  int bytes = 0;
  for (auto at = log.find(unit); at != std::string_view::npos; at = log.find(unit)) {
    bytes += count_of(log, unit);
    log.remove_prefix(at + unit.size());
  }
  return bytes;
}

std::optional<int> resident_blocks(const Resources& used, int threads, runtime::Target target) {
  const Multiprocessor* const limits = limits_of(target);
  if (limits == nullptr) return std::nullopt;
  // Each of four partitions has 16K registers, and gives them to a warp 256 at a time.
  const int warps_by_registers =
      4 * (16384 / round_up(std::max(used.registers, 1) * warp_size, 256));
  // From sm_80 on, the system takes 1 KB of each block's shared memory.
  const int block_shared =
      target.sm >= 80 ? round_up(used.shared_bytes + 1024, 128) : round_up(used.shared_bytes, 256);
  return std::min({limits->max_blocks,
                   std::min(limits->max_warps, warps_by_registers) / warps_of(threads),
                   limits->shared_kilobytes * 1024 / std::max(block_shared, 1)});
}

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
