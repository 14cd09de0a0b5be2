#include "cache/bundle.hpp"
#include "cache/entry.hpp"
#include "tests/cache/fixture.hpp"

namespace kiln::test {
namespace {

using namespace cache;
using namespace std::string_view_literals;

constexpr std::string_view binary_value = "\0\1\xff\nvalue 3\n"sv;

std::string golden(const std::string& name) { return read_file(KILN_GOLDEN_DIR "/" + name); }

TEST_CASE("the digest is XXH3's 128 bits") {
  CHECK(Digest::of("").hex() == "99aa06d3014798d86001c324468d497f");
}

TEST_CASE("fields never run together") {
  const auto key = [](const char* a, const char* b) {
    return Key(FieldWriter().field("x", a).field("x", b)).digest().hex();
  };
  CHECK(key("ab", "c") != key("a", "bc"));
  CHECK(key("", "a") != key("a", ""));
  CHECK(key("a\nx 1\nb", "c") != key("a", "b\nx 1\nc"));
}

TEST_CASE("the entry format is pinned by its golden file") {
  const std::string file = golden("entry-1.kiln");
  CHECK(Entry{"axpy sm_90", key_of(1).text(), "compiler 1", binary_value}.encode() == file);

  const Entry entry = Entry::decode(file);
  CHECK(entry.label == "axpy sm_90");
  CHECK(entry.key == "number 1\n1\n");
  CHECK(entry.producer == "compiler 1");
  CHECK(entry.value == binary_value);
}

TEST_CASE("the bundle format is pinned by its golden file") {
  const std::string file = golden("bundle-1.kilnb");
  CHECK(Bundle::encode({{key_of(2).text(), ""}, {key_of(1).text(), std::string(binary_value)}}) ==
        file);

  const Bundle bundle(file);
  CHECK(bundle.find(key_of(1)) == binary_value);
  CHECK(bundle.find(key_of(2)) == "");
  CHECK(!bundle.find(key_of(3)));
}

TEST_CASE("every cut and every flipped bit is noticed") {
  const auto accepted_damages = [](const std::string& file, auto decode) {
    int accepted = 0;
    const auto attempt = [&](const std::string& damaged) {
      try {
        decode(damaged);
        ++accepted;
      } catch (const Error& error) {
        accepted += error.kind() == ErrorKind::file ? 0 : 1;
      }
    };
    for (std::size_t at = 0; at < file.size(); ++at) {
      attempt(file.substr(0, at));
      for (int bit = 0; bit < 8; ++bit) {
        std::string flipped = file;
        flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
        attempt(flipped);
      }
    }
    return accepted;
  };
  CHECK(accepted_damages(golden("entry-1.kiln"), Entry::decode) == 0);
  CHECK(accepted_damages(golden("bundle-1.kilnb"), [](auto& file) { return Bundle(file); }) == 0);
}

TEST_CASE("another format or version is refused by name") {
  check_fails(ErrorKind::file, {"not a kiln-entry file"},
              [] { Entry::decode(golden("bundle-1.kilnb")); });
  check_fails(ErrorKind::file, {"version 2", "reads version 1"},
              [] { Entry::decode(Format{"kiln-entry", 2}.seal({})); });
}

}  // namespace
}  // namespace kiln::test
