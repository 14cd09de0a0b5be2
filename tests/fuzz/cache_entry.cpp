// A cache entry: as a whole file, as the fields under a right checksum, and as the binary in them.
#include "cache/entry.hpp"
#include "engine/request.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sealed.hpp"

namespace kiln::fuzz {
namespace {

using cache::Entry;

void check_binary(std::string_view bytes) {
  const auto binary = attempt([&] { return detail::decode(bytes); });
  if (!binary) return;
  const std::string encoded = detail::encode(*binary);
  require(detail::encode(detail::decode(encoded)) == encoded, "a binary reads back the same");
}

void check_entry(std::string_view file) {
  const auto entry = attempt([&] { return Entry::decode(file); });
  if (!entry) return;
  check_binary(entry->value);
  std::string encoded = entry->encode();
  require(Entry::decode(encoded).encode() == encoded, "an entry reads back the same");
  encoded[cache::Digest::of(file).low % encoded.size()] ^= 1;
  require(!attempt([&] { return Entry::decode(encoded); }), "a flipped bit is noticed");
}

}  // namespace

void try_input(std::string_view input) {
  check_entry(input);
  check_entry(sealed("kiln-entry", input));
  check_binary(input);
  const std::string holder = Entry{input, input, input, input}.encode();
  require(Entry::decode(holder).value == input, "an entry holds any bytes");
}

}  // namespace kiln::fuzz
