#include "cache/bundle.hpp"

namespace kiln::cache {
namespace {

constexpr Format bundle_format{"kiln-bundle", 1};

}  // namespace

std::string Bundle::encode(const Items& items) {
  FieldWriter fields;
  for (const auto& [key, value] : items) fields.field("key", key).field("value", value);
  return bundle_format.seal(fields);
}

bool Bundle::is_bundle(std::string_view file) { return file.starts_with(bundle_format.name); }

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
