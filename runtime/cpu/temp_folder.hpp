#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kiln::runtime::cpu {

/// A new folder that only this user can enter, removed with all that it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::filesystem::path& name) const { return path_ / name; }

  /// Returns the file's whole path.
  std::string write(const std::filesystem::path& name, std::string_view bytes) const;
  std::string read(const std::filesystem::path& name) const;

 private:
  std::filesystem::path path_;
};

}  // namespace kiln::runtime::cpu
