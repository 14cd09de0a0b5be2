#include "tools/cli/npy.hpp"

#include <fmt/ranges.h>

#include <bit>
#include <charconv>
#include <fstream>
#include <set>
#include <utility>

#include "tools/cli/errors.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

/// As "f4". NumPy has no bfloat16 of its own, and saves that of ml_dtypes as two opaque bytes.
std::string code_of(const DTypeInfo& type) {
  const char kind = type.dtype == DType::bfloat16 ? 'V' : static_cast<char>(type.kind);
  return kind + std::to_string(type.size);
}

/// Reads the Python dict that heads a file: {'descr': '<f4', 'fortran_order': False, 'shape': (2,)}
class Header {
 public:
  explicit Header(std::string_view text) : rest_(text) {
    std::set<std::string_view> keys;
    for (expect("{"); !take("}"); take(",")) {
      const std::string_view key = string();
      if (!keys.insert(key).second) malformed();
      expect(":");
      if (key == "descr") {
        read_descr();
      } else if (key == "fortran_order") {
        is_fortran_order = take("True");
        if (!is_fortran_order) expect("False");
      } else if (key == "shape") {
        for (expect("("); !take(")"); take(",")) shape.push_back(extent());
      } else {
        malformed();
      }
    }
    if (keys.size() != 3) malformed();
  }

  DType dtype = DType::float32;
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Dims shape;

 private:
  [[noreturn]] static void malformed() { fail_file("its header is damaged"); }

  bool take(std::string_view word) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) malformed();
  }

  std::string_view string() {
    if (!take("'") && !take("\"")) malformed();
    const std::size_t size = rest_.find_first_of("'\"");
    if (size == std::string_view::npos) malformed();
    return std::exchange(rest_, rest_.substr(size + 1)).substr(0, size);
  }

  std::int64_t extent() {
    std::int64_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), extent);
    if (error != std::errc{}) malformed();
    rest_ = {end, rest_.end()};
    take("L");  // As Python 2 wrote it.
    return extent;
  }

  void read_descr() {
    if (take("[")) fail_file("it holds a structured array; save one field of it");
    const std::string_view descr = string();
    is_big_endian = descr.starts_with('>');
    const auto code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
    const auto* found = std::ranges::find(all_dtypes, code, code_of);
    if (found == all_dtypes.end()) {
      fail_file("its dtype '{}' is not a bool, an integer, a float or a complex that Kiln has",
                descr);
    }
    dtype = found->dtype;
  }

  std::string_view rest_;
};

std::string read_text(std::istream& in, std::size_t size) {
  std::string text(size, '\0');
  in.read(text.data(), std::ssize(text));
  text.resize(in.gcount());
  return text;
}

Header read_header(std::istream& in) {
  const std::string start = read_text(in, magic.size() + 2);
  if (start.starts_with("PK")) fail_file("it is a .npz archive; save one array with numpy.save");
  if (start.empty()) fail_file("it is empty");
  if (!start.starts_with(magic)) fail_file("it is not a .npy file; write it with numpy.save");
  const int version = static_cast<unsigned char>(start[magic.size()]);
  if (in && (version < 1 || version > 3)) fail_file("its format version {} is unknown", version);

  constexpr std::uint32_t longest_header = 1 << 20;
  std::uint32_t size = 0;
  in.read(reinterpret_cast<char*>(&size), version == 1 ? 2 : 4);
  if (size > longest_header)
    fail_file("more than the limit of {} bytes in a header", longest_header);
  const std::string text = read_text(in, size);
  if (!in) fail_file("it is cut short within its header");
  return Header(text);
}

void swap_bytes(const Array& array) {
  const int width = size_of(array.dtype()) / (kind_of(array.dtype()) == DTypeKind::complex ? 2 : 1);
  auto* const bytes = static_cast<char*>(array.data());
  for (std::int64_t at = 0, end = array.bytes(); at < end; at += width) {
    std::reverse(bytes + at, bytes + at + width);
  }
}

/// Nothing for a pipe.
std::optional<std::int64_t> bytes_left(std::istream& in) {
  const std::streampos here = in.tellg();
  if (here < 0) return std::nullopt;
  const std::streampos end = in.seekg(0, std::ios::end).tellg();
  in.seekg(here);
  return end - here;
}

std::string header_of(const Array& array) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t preamble_size = magic.size() + 4;
  std::string text =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(array.dtype()) == 1 ? '|' : '<', code_of(info(array.dtype())),
                  fmt::join(array.shape(), ", "), array.rank() == 1 ? "," : "");
  text.append(alignment - 1 - (preamble_size + text.size()) % alignment, ' ').append("\n");
  return std::string(magic) + '\1' + '\0' + static_cast<char>(text.size() & 0xff) +
         static_cast<char>(text.size() >> 8) + text;
}

}  // namespace

Array read_npy(std::istream& in) {
  Header header = read_header(in);

  const std::int64_t bytes = element_count(header.shape) * size_of(header.dtype);
  const auto check_size = [&](std::int64_t found) {
    if (found >= bytes) return;
    fail_file("it is cut short: {} {} needs {} bytes of data, and it has {}", name_of(header.dtype),
              to_string(header.shape), bytes, found);
  };
  // A damaged shape must not become a huge allocation.
  check_size(bytes_left(in).value_or(bytes));

  if (header.is_fortran_order) std::ranges::reverse(header.shape);
  const Array array = Array::empty_on_host(header.shape, header.dtype);
  check_size(in.read(static_cast<char*>(array.data()), bytes).gcount());
  if (header.is_big_endian) swap_bytes(array);
  return header.is_fortran_order ? array.transpose() : array;
}

Array load_npy(const fs::path& path) {
  try {
    std::ifstream in(path, std::ios::binary);
    if (!in) fail_file("{}", std::strerror(errno));
    if (fs::is_directory(path)) fail_file("it is a folder");
    return read_npy(in);
  } catch (const Error& error) {
    fail_file("cannot read {}: {}", path.native(), error.what());
  }
}

void write_npy(std::ostream& out, const Array& array) {
  out << header_of(array);
  out.write(static_cast<const char*>(array.data()), array.bytes());
}

}  // namespace kiln::cli
