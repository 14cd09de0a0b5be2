#include "cache/bundle.hpp"

#include <fcntl.h>

#include "cache/file.hpp"

namespace kiln::cache {
namespace {

constexpr Format bundle_format{"kiln-bundle", 1};

}  // namespace

std::string Bundle::encode(const Items& items) {
  FieldWriter fields;
  for (const auto& [key, value] : items) fields.field("key", key).field("value", value);
  std::string file = bundle_format.seal(fields);
  limits::bundle.check(file.size());
  return file;
}

bool Bundle::is_bundle(std::string_view file) { return file.starts_with(bundle_format.name); }

std::string Bundle::read(const std::string& path) {
  const File file = File::open(path, O_RDONLY);
  std::string start = file.read_some(bundle_format.name.size());
  const limits::Limit& limit = is_bundle(start) ? limits::bundle : limits::kernel_file;
  return file.read(limit, std::move(start));
}

Bundle::Bundle(std::string_view file) {
  FieldReader reader = bundle_format.unseal(file);
  while (const auto key = reader.optional_field("key")) items_.emplace(*key, reader.field("value"));
  reader.expect_end();
}

std::optional<std::string_view> Bundle::find(const Key& key) const {
  const auto item = items_.find(key.text());
  return item != items_.end() ? std::optional(item->second) : std::nullopt;
}

}  // namespace kiln::cache
