#include "engine/user_headers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cache/digest.hpp"
#include "cache/fields.hpp"
#include "cache/file.hpp"
#include "codegen/device_headers.hpp"
#include "codegen/includes.hpp"
#include "codegen/tokenizer.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::detail {
namespace {

namespace fs = std::filesystem;

using codegen::find_includes;
using codegen::Include;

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
  std::string directive = "#line 1 \"";
  for (const unsigned char letter : path.native()) {
    const bool is_plain = letter >= ' ' && letter != '"' && letter != '\\';
    directive +=
        is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("\\{:03o}", letter);
  }
  return directive + "\"\n";
}

}  // namespace

UserHeaders::UserHeaders(const std::vector<std::string>& definition,
                         const std::vector<std::string>& options, HeaderFiles carried)
    : carried_(std::move(carried)) {
  const std::vector<runtime::Option> parsed = runtime::parse_options(options);
  for (const auto& [name, value] : parsed) {
    if (name == "-I") folders_.emplace_back(value);
  }
  for (const auto& [name, value] : parsed) {
    if (name != "-include") continue;
    is_complete_ = false;
    if (!load(value)) resolve(value, nullptr);  // Only to learn what its macros use.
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
      files_[name] = cache::read_file(path, limits::headers);
    } else if (!files_.insert(carried_.extract(name)).inserted) {
      return nullptr;
    }
    limits::headers.check(bytes_read_ += files_[name].size(), name);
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

  limits::include_depth.check(++depth_, path.native());
  const std::string_view text = codegen::without_byte_order_mark(*file);
  const std::string redirected =
      redirect_includes(text, [&](const Include& include) -> std::optional<std::string> {
        if (!include.spelling.empty()) {
          return resolve(include.name(), include.is_quoted() ? &path : nullptr);
        }
        is_complete_ = false;
        return std::nullopt;
      });
  --depth_;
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
