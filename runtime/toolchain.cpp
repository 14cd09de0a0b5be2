#include "runtime/toolchain.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <iomanip>
#include <sstream>

#include "core/fail.hpp"

namespace kiln::runtime {
namespace {

struct KnownOption {
  std::string_view name;
  std::string_view long_name;
};

constexpr KnownOption known_options[] = {
    {"-D", "--define-macro"},      {"-U", "--undefine-macro"}, {"-I", "--include-path"},
    {"-include", "--pre-include"}, {"-std", "--std"},          {"-arch", "--gpu-architecture"},
    {"-Xptxas", "--ptxas-options"}};

bool is_one_letter(std::string_view name) { return name.size() == 2; }

/// The value in "NAME=value", "NAME value" or "-Dvalue"; empty if it is the next argument.
std::optional<std::string_view> value_after(std::string_view name, std::string_view argument) {
  if (!argument.starts_with(name)) return std::nullopt;
  const std::string_view rest = argument.substr(name.size());
  const std::size_t separators = std::min(rest.find_first_not_of("= "), rest.size());
  if (separators == 0 && !rest.empty() && !is_one_letter(name)) return std::nullopt;
  return rest.substr(separators);
}

}  // namespace

std::string named_text(const Source& source) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view text = source.text;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::ostringstream named;
  named << "#line 1 " << std::quoted(source.name) << '\n' << text << '\n';
  return std::move(named).str();
}

bool mentions(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, text) > 0;
}

std::string without_folder(std::string log, std::string_view folder) {
  for (auto at = log.find(folder); at != std::string::npos; at = log.find(folder, at)) {
    log.erase(at, folder.size());
  }
  return log;
}

std::optional<std::string> file_identity(const std::filesystem::path& file) {
  std::error_code error;
  const auto real = std::filesystem::canonical(file, error);
  struct stat status{};
  if (error || ::stat(real.c_str(), &status) != 0) return std::nullopt;
  return fmt::format("{} {} {}", real.string(), status.st_size, status.st_mtime);
}

std::vector<std::filesystem::path> folders_in(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value ? value : "");
  std::vector<std::filesystem::path> folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

std::string Option::spelling() const {
  return value.empty() || is_one_letter(name) ? name + value : name + '=' + value;
}

std::vector<Option> parse_options(const std::vector<std::string>& arguments) {
  std::vector<Option> options;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (argument->empty()) continue;
    Option option{*argument, ""};
    for (const auto& [name, long_name] : known_options) {
      auto value = value_after(name, *argument);
      if (!value) value = value_after(long_name, *argument);
      if (!value) continue;
      if (value->empty() && ++argument != arguments.end()) value = *argument;
      if (value->empty()) fail(ErrorKind::value, "the compiler option {} needs a value", name);
      option = {std::string(name), std::string(*value)};
      break;
    }
    // Kiln's headers and libcu++ need C++17, which accepts nearly all older code.
    constexpr std::string_view too_old[] = {"c++03", "c++11", "c++14"};
    if (option.name == "-std" && std::ranges::count(too_old, option.value) > 0) continue;
    options.push_back(std::move(option));
  }
  return options;
}

}  // namespace kiln::runtime
