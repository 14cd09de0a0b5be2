#include "engine/user_headers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "cache/digest.hpp"
#include "cache/fields.hpp"
#include "cache/file.hpp"
#include "codegen/device_headers.hpp"
#include "codegen/tokenizer.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::detail {
namespace {

namespace fs = std::filesystem;

/// The operand of `#include` or `__has_include`.
struct Include {
  std::string_view spelling;  ///< With its quotes or angle brackets; empty if it is computed.

  bool is_quoted() const { return spelling.starts_with('"'); }
  std::string_view name() const { return spelling.substr(1, spelling.size() - 2); }
};

/// `rest` runs from the operand to the end of the text.
Include parse_operand(std::string_view rest) {
  if (!rest.starts_with('"') && !rest.starts_with('<')) return {};
  const std::size_t end = rest.find_first_of(rest.starts_with('<') ? ">\n" : "\"\n", 1);
  if (end == std::string_view::npos || rest[end] == '\n') return {};
  return {rest.substr(0, end + 1)};
}

std::vector<Include> find_includes(std::string_view text) {
  std::vector<Include> includes;
  if (text.find("include") == std::string_view::npos) return includes;
  const std::vector<codegen::Token> tokens = codegen::tokenize(text);
  for (std::size_t at = 0; at + 2 < tokens.size(); ++at) {
    const bool is_directive = tokens[at].starts_line && tokens[at] == "#";
    if ((is_directive && tokens[at + 1] == "include") ||
        (tokens[at] == "__has_include" && tokens[at + 1] == "(")) {
      includes.push_back(parse_operand({tokens[at + 2].text.begin(), text.end()}));
    } else if (is_directive && tokens[at + 1] == "include_next") {
      includes.emplace_back();
    }
  }
  return includes;
}

/// `text`, with each include for which `new_name` gives a name pointed at that name.
template <typename NewName>
std::string redirect_includes(std::string_view text, NewName new_name) {
  std::string result;
  const char* copied = text.begin();
  for (const Include& include : find_includes(text)) {
    if (const std::optional<std::string> name = new_name(include)) {
      result.append(copied, include.spelling.begin()).append('"' + *name + '"');
      copied = include.spelling.end();
    }
  }
  return result.append(copied, text.end());
}

bool is_built_in(std::string_view name) {
  const auto files = codegen::device_headers().files;
  return std::ranges::find(files, name, &EmbeddedFile::path) != files.end();
}

/// Makes the compiler's messages name the user's file.
std::string line_directive(const fs::path& path) {
  std::ostringstream directive;
  directive << "#line 1 " << path << '\n';  // Streaming a path quotes and escapes it.
  return directive.str();
}

}  // namespace

UserHeaders::UserHeaders(const std::vector<std::string>& definition,
                         const std::vector<std::string>& options, HeaderFiles carried)
    : carried_(std::move(carried)) {
  for (const auto& [name, value] : runtime::parse_options(options)) {
    if (name == "-I") folders_.emplace_back(value);
    if (name == "-include") is_complete_ = false;
  }
  for (const std::string& text : definition) {
    for (const Include& include : find_includes(text)) {
      if (include.spelling.empty()) {
        is_complete_ = false;
      } else if (auto copy = resolve(include.name(), nullptr)) {
        copy_of_top_level_include_.emplace(include.spelling, *std::move(copy));
      }
    }
  }
}

/// The name of the header's copy, or nothing if the header is Kiln's or the compiler's own.
std::optional<std::string> UserHeaders::resolve(std::string_view name, const fs::path* beside) {
  if (name.starts_with('/')) return load(name);
  if (beside != nullptr) {
    if (auto copy = load(beside->parent_path() / name)) return copy;
  }
  if (is_built_in(name)) return std::nullopt;
  for (const fs::path& folder : folders_) {
    if (auto copy = load(folder / name)) return copy;
  }
  return std::nullopt;
}

/// Null if there is no such header.
const std::string* UserHeaders::read(const fs::path& path) {
  const std::string& name = path.native();
  if (!files_.contains(name)) {
    if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
      files_[name] = cache::read_file(path);
    } else if (!files_.insert(carried_.extract(name)).inserted) {
      return nullptr;
    }
  }
  return &files_[name];
}

std::optional<std::string> UserHeaders::load(const fs::path& path) {
  const std::string* file = read(path);
  if (file == nullptr) return std::nullopt;
  std::error_code ignored;
  const std::size_t index = copies_.size();
  const auto [known, is_new] =
      copy_of_file_.try_emplace(fs::weakly_canonical(fs::absolute(path, ignored), ignored),
                                fmt::format("kiln_user_{}.h", index));
  if (!is_new) return known->second;
  copies_.push_back({.name = known->second});

  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string_view text = std::string_view(*file).substr(
      file->starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  const std::string redirected =
      redirect_includes(text, [&](const Include& include) -> std::optional<std::string> {
        if (!include.spelling.empty()) {
          return resolve(include.name(), include.is_quoted() ? &path : nullptr);
        }
        is_complete_ = false;
        return std::nullopt;
      });
  copies_[index].text = line_directive(path) + redirected;
  return known->second;
}

std::string UserHeaders::digest() const {
  if (copies_.empty()) return {};
  cache::FieldWriter fields;
  for (const auto& [spelling, copy] : copy_of_top_level_include_) fields.field(copy, spelling);
  for (const auto& [name, text] : copies_) fields.field(name, text);
  return cache::Digest::of(fields.bytes()).hex();
}

void UserHeaders::add_to(runtime::Source& source) const {
  if (!is_complete_ || copies_.empty()) return;
  source.text = redirect_includes(source.text, [&](const Include& include) {
    const auto copy = copy_of_top_level_include_.find(include.spelling);
    return copy != copy_of_top_level_include_.end() ? std::optional(copy->second) : std::nullopt;
  });
  source.user_headers.insert(source.user_headers.end(), copies_.begin(), copies_.end());
}

}  // namespace kiln::detail
