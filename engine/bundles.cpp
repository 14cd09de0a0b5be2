#include "engine/bundles.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "core/fail.hpp"

namespace kiln::detail {
namespace {

using runtime::Target;

cache::Key key_of_part(std::string_view part, cache::FieldWriter owner = {}) {
  return cache::Key(owner.field("part", part));
}

/// Of the kernel's strings, only those that may include a header count.
cache::Key headers_key(Recipe recipe) {
  std::erase_if(recipe.definition,
                [](const std::string& text) { return text.find("include") == std::string::npos; });
  return key_of_part("headers", kernel_fields(recipe));
}

std::string_view part_of(const cache::Bundle& bundle, std::string_view part) {
  if (const auto value = bundle.find(key_of_part(part))) return *value;
  fail(ErrorKind::file, "it has no {}", part);
}

/// Pairs of fields, as a bundle holds its manifest and a kernel's headers.
std::string encode_map(const std::map<std::string, std::string>& map) {
  cache::FieldWriter fields;
  for (const auto& [name, value] : map) fields.field("name", name).field("value", value);
  return fields.bytes();
}

std::map<std::string, std::string> decode_map(std::string_view bytes) {
  std::map<std::string, std::string> map;
  cache::FieldReader reader(bytes);
  while (const auto name = reader.optional_field("name")) map.emplace(*name, reader.field("value"));
  return map;
}

bool can_serve(Target built, Target wanted) {
  return built.is_cpu() == wanted.is_cpu() && built.sm <= wanted.sm;
}

/// A cubin runs on the later GPUs of its major version, which then need no JIT compiler in their
/// driver. Tegra's are promised only their own.
bool runs_cubin_of(Target gpu, Target built) {
  const auto is_tegra = [](Target target) { return target.sm == 72 || target.sm == 87; };
  return gpu == built || (gpu.sm / 10 == built.sm / 10 && !is_tegra(gpu) && !is_tegra(built));
}

/// ptxas reports how long it took, which would make each build of a bundle differ.
std::string without_timings(const std::string& log) {
  std::string kept;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("ptxas info    : Compile time")) kept += line + '\n';
  }
  return kept;
}

}  // namespace

Bundles::Bundles(const Settings& settings) {
  for (const auto& path : settings.bundles)
    add(path, files_.emplace_back(cache::Bundle::read(path)));
  for (const std::string_view bytes : settings.embedded_bundles) add("in the program", bytes);
  std::ranges::sort(targets_, std::greater{}, &Target::sm);
  targets_.erase(std::ranges::unique(targets_).begin(), targets_.end());
}

void Bundles::add(const std::string& name, std::string_view bytes) {
  try {
    Loaded& bundle = bundles_.emplace_back(Loaded{name, cache::Bundle(bytes)});
    for (const auto& [arch, generator] : decode_map(part_of(bundle.items, "manifest"))) {
      const Target target = Target::parse(arch);
      bundle.is_outdated |= generator != generator_for(target);
      targets_.push_back(target);
    }
  } catch (const Error& error) {
    fail(ErrorKind::file, "cannot use the bundle {}: {}", name, error.what());
  }
}

HeaderFiles Bundles::headers_of(const Recipe& recipe) const {
  for (const Loaded& bundle : bundles_) {
    if (const auto headers = bundle.items.find(headers_key(recipe))) return decode_map(*headers);
  }
  return {};
}

std::optional<runtime::Binary> Bundles::find(const Request& request) const {
  for (const Target target : targets_) {
    if (!can_serve(target, request.target)) continue;
    const cache::Key key = request.key_for(target);
    for (const Loaded& bundle : bundles_) {
      const auto bytes = bundle.items.find(key);
      if (!bytes) continue;
      runtime::Binary binary = decode(*bytes);
      if (!runs_cubin_of(request.target, target)) binary.image = binary.ptx;
      return binary;
    }
  }
  return std::nullopt;
}

std::string Bundles::explain_miss(const Request& request) const {
  try {
    const std::string targets = describe();
    const auto serves = [&](Target target) { return can_serve(target, request.target); };
    if (!targets_.empty() && std::ranges::none_of(targets_, serves)) return " (" + targets + ')';
  } catch (const Error& error) {
    return fmt::format(" ({})", error.what());
  }
  const HeaderFiles& found = request.headers.files();
  for (const auto& [path, text] : headers_of(request.recipe)) {
    if (found.contains(path) && found.at(path) != text) {
      return fmt::format(" ({} has changed since the bundle was built)", path);
    }
  }
  return {};
}

std::string Bundles::describe() const {
  for (const Loaded& bundle : bundles_) {
    if (!bundle.is_outdated) continue;
    fail(ErrorKind::file, "the bundle {} is from another version of Kiln; precompile it again",
         bundle.name);
  }
  std::vector<std::string> names(targets_.size());
  std::ranges::transform(targets_, names.begin(), &Target::name);
  return fmt::format("the bundles are for {}", fmt::join(names, ", "));
}

void BundleWriter::add(const Request& request, const runtime::Binary& binary) {
  if (!request.headers.is_complete()) {
    fail(ErrorKind::value,
         "{}: a bundle must carry every header, so each must be named by a plain #include, not by "
         "a macro or an option",
         request.recipe.kernel_name);
  }
  runtime::Binary repeatable = binary;
  repeatable.log = without_timings(binary.log);

  const std::scoped_lock lock(mutex_);
  items_[request.key().text()] = encode(repeatable);
  if (!request.headers.files().empty()) {
    items_[headers_key(request.recipe).text()] = encode_map(request.headers.files());
  }
  generator_of_target_[request.target.name()] = generator_for(request.target);
}

std::string BundleWriter::finish(std::string kernel_file) && {
  items_[key_of_part("kernel file").text()] = std::move(kernel_file);
  items_[key_of_part("manifest").text()] = encode_map(generator_of_target_);
  return cache::Bundle::encode(items_);
}

std::string_view kernel_file_in(const cache::Bundle& bundle) {
  return part_of(bundle, "kernel file");
}

}  // namespace kiln::detail
