#include "cache/entry.hpp"

#include "cache/fields.hpp"

namespace kiln::cache {
namespace {

constexpr Format entry_format{"kiln-entry", 1};

}  // namespace

std::string Entry::encode() const {
  return entry_format.seal(FieldWriter()
                               .field("label", label)
                               .field("key", key)
                               .field("producer", producer)
                               .field("value", value));
}

Entry Entry::decode(std::string_view file) {
  FieldReader reader = entry_format.unseal(file);
  const Entry entry{reader.field("label"), reader.field("key"), reader.field("producer"),
                    reader.field("value")};
  reader.expect_end();
  return entry;
}

}  // namespace kiln::cache
