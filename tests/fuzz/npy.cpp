// A .npy file. What is accepted fits in the file, and survives being written and read again.
#include "tools/cli/npy.hpp"

#include <sstream>

#include "tests/fuzz/fuzz.hpp"

namespace kiln::fuzz {
namespace {

std::string_view bytes_of(const Array& array) {
  return {static_cast<const char*>(array.data()), static_cast<std::size_t>(array.bytes())};
}

}  // namespace

void try_input(std::string_view input) {
  std::istringstream file{std::string(input)};
  const auto read = attempt([&] { return cli::read_npy(file).copy(); });
  if (!read) return;
  require(read->bytes() < std::ssize(input), "the values come from the file");

  std::stringstream saved;
  cli::write_npy(saved, *read);
  const Array again = cli::read_npy(saved);
  require(again.dtype() == read->dtype() && again.shape() == read->shape() &&
              bytes_of(again) == bytes_of(*read),
          "an array reads back the same");
}

}  // namespace kiln::fuzz
