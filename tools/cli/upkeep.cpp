// kiln cache, and kiln doctor.
#include <fmt/chrono.h>
#include <kiln/diagnose.hpp>
#include <kiln/disk_cache.hpp>

#include <sstream>

#include "tools/cli/commands.hpp"
#include "tools/cli/json.hpp"

namespace kiln::cli {
namespace {

std::string in_units(std::uint64_t bytes) {
  constexpr std::string_view units = "KMGT";
  double size = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; size >= 1024 && unit + 1 < units.size(); ++unit) size /= 1024;
  return fmt::format("{:.4g}{}", size, units[unit]);
}

void print_entries(const std::vector<CacheEntry>& entries, bool as_json) {
  Json list = Json::array();
  for (const CacheEntry& entry : entries) {
    const std::time_t used = std::chrono::system_clock::to_time_t(entry.last_used);
    if (as_json) {
      list.push_back({{"path", entry.path.string()},
                      {"size", entry.size},
                      {"last_used", used},
                      {"label", entry.label},
                      {"compiler", entry.compiler},
                      {"damage", entry.damage.empty() ? Json() : Json(entry.damage)}});
    } else {
      fmt::print("{:%F %T} {:>6}  {}\n", *std::localtime(&used), in_units(entry.size),
                 entry.damage.empty() ? entry.label : entry.path.string() + ": " + entry.damage);
    }
  }
  if (as_json) print_json(list);
}

int print_removal(const CacheUsage& removed, bool as_json) {
  if (as_json) {
    print_json({{"deleted", removed.files}, {"size", removed.size}});
  } else {
    fmt::print("deleted {} files, {}\n", removed.files, in_units(removed.size));
  }
  return 0;
}

std::string_view name_of(Diagnosis::Status status) {
  constexpr std::string_view names[] = {"ok", "missing", "broken"};
  return names[static_cast<std::size_t>(status)];
}

}  // namespace

int cache_stats(const CacheRequest& request) {
  const DiskCache cache;
  const CacheUsage usage = cache.usage();
  if (request.json) {
    print_json({{"folder", cache.folder().string()},
                {"entries", usage.files},
                {"size", usage.size},
                {"max_size", cache.max_size()}});
  } else {
    fmt::print("folder   {}\nentries  {}\nsize     {} of {}\n", cache.folder().string(),
               usage.files, in_units(usage.size), in_units(cache.max_size()));
  }
  return 0;
}

int cache_list(const CacheRequest& request) {
  print_entries(DiskCache().list(), request.json);
  return 0;
}

int cache_verify(const CacheRequest& request) {
  std::vector<CacheEntry> damaged = DiskCache().list();
  const auto sound = std::erase_if(damaged, [](const auto& entry) { return entry.damage.empty(); });
  print_entries(damaged, request.json);
  if (!request.json) fmt::print("{} sound, {} damaged\n", sound, damaged.size());
  return damaged.empty() ? 0 : 1;
}

int cache_prune(const CacheRequest& request) {
  return print_removal(DiskCache().prune(request.max_size), request.json);
}

int cache_clear(const CacheRequest& request) {
  return print_removal(DiskCache().clear(), request.json);
}

int doctor(const DoctorRequest& request) {
  const std::vector<Diagnosis> diagnoses = diagnose();
  Json list = Json::array();
  for (const auto& [topic, status, detail] : diagnoses) {
    list.push_back({{"topic", topic}, {"status", name_of(status)}, {"detail", detail}});
    if (request.json) continue;
    std::string heading = fmt::format("{:<14}{:<9}", topic, name_of(status));
    std::istringstream lines(detail);
    for (std::string line; std::getline(lines, line); heading.assign(heading.size(), ' ')) {
      fmt::print("{}{}\n", heading, line);
    }
  }
  if (request.json) print_json(list);
  return std::ranges::count(diagnoses, Diagnosis::Status::broken, &Diagnosis::status) == 0 ? 0 : 1;
}

}  // namespace kiln::cli
