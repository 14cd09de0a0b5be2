// A bundle: as a whole file, as the fields under a right checksum, and as the parts in them, which
// are a kernel file and, after an "@", a manifest.
#include "engine/bundles.hpp"
#include "engine/kernel_json.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/fuzz/sealed.hpp"

namespace kiln::fuzz {
namespace {

void check_bundle(std::string_view bundle) {
  static detail::Settings settings;
  settings.embedded_bundles = {bundle};
  attempt([&] { return detail::Bundles(settings).describe(); });

  const auto file = attempt([&] { return KernelFile::parse(bundle, "fuzzed"); });
  const auto written =
      file ? attempt([&] { return detail::to_json(file->kernels); }) : std::nullopt;
  if (!written) return;
  require(detail::to_json(KernelFile::parse(*written, "written").kernels) == *written,
          "kernels read back the same");
}

std::string key_of(std::string_view part) {
  return cache::FieldWriter().field("part", part).bytes();
}

}  // namespace

void try_input(std::string_view input) {
  if (cache::Bundle::is_bundle(input)) check_bundle(input);
  check_bundle(sealed("kiln-bundle", input));
  const std::string kernel_file(take_part(input, '@'));
  check_bundle(cache::Bundle::encode(
      {{key_of("kernel file"), kernel_file}, {key_of("manifest"), std::string(input)}}));
}

}  // namespace kiln::fuzz
