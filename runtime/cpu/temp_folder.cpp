#include "runtime/cpu/temp_folder.hpp"

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/fail.hpp"

namespace kiln::runtime::cpu {

namespace fs = std::filesystem;

TempFolder::TempFolder() {
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = chosen && *chosen ? chosen : "/tmp";
  std::string name = fs::absolute(parent / "kiln-XXXXXX");
  if (!mkdtemp(name.data())) {
    fail(ErrorKind::file, "the CPU device cannot make a folder in {}: {}. Set TMPDIR to another",
         parent.string(), std::strerror(errno));
  }
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TempFolder::write(const fs::path& name, std::string_view bytes) const {
  const fs::path path = path_ / name;
  std::error_code reported_below;
  fs::create_directories(path.parent_path(), reported_below);
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) fail(ErrorKind::file, "cannot write {}: {}", path.string(), std::strerror(errno));
  return path;
}

std::string TempFolder::read(const fs::path& name) const {
  const std::ifstream file(path_ / name, std::ios::binary);
  if (!file) fail(ErrorKind::file, "cannot read {}: {}", *this / name, std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

}  // namespace kiln::runtime::cpu
