#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/compiler.hpp"

namespace kiln::detail {

/// The text of headers, by the paths at which they were found.
using HeaderFiles = std::map<std::string, std::string>;

/// The headers that a definition includes through its `-I` options, at any depth. Each is read
/// once, and both the key and the compiler get that copy, so an edit at any moment cannot file new
/// code under an old key. Conditionals are not followed: finding too much only costs a recompile.
class UserHeaders {
 public:
  /// A `carried` header stands in where its file is absent.
  UserHeaders(const std::vector<std::string>& definition, const std::vector<std::string>& options,
              HeaderFiles carried = {});

  const HeaderFiles& files() const { return files_; }

  /// False if something is included that only a preprocessor could find, as by `#include MACRO`.
  bool is_complete() const { return is_complete_; }

  /// Changes whenever a header does, or an `#include` finds another file.
  std::string digest() const;

  /// Points the source's includes at the copies. If they are incomplete, it leaves the compiler to
  /// read the files.
  void add_to(runtime::Source& source) const;

 private:
  std::optional<std::string> resolve(std::string_view name, const std::filesystem::path* beside);
  std::optional<std::string> load(const std::filesystem::path& path);
  const std::string* read(const std::filesystem::path& path);

  std::vector<std::filesystem::path> folders_;
  HeaderFiles carried_;
  HeaderFiles files_;
  /// One spelling may mean two files, and one file have two spellings. So each copy has a name of
  /// its own, and the includes in it are rewritten to those names.
  std::vector<runtime::Header> copies_;
  std::map<std::filesystem::path, std::string> copy_of_file_;
  std::map<std::string, std::string, std::less<>> copy_of_top_level_include_;
  bool is_complete_ = true;
  std::size_t bytes_read_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace kiln::detail
