#include "tools/cli/output_files.hpp"

#include <unistd.h>

#include <cstring>
#include <fstream>
#include <list>

#include "tools/cli/errors.hpp"
#include "tools/cli/npy.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const fs::path& path) {
  fail_file("cannot write {}: {}", path.native(), std::strerror(errno));
}

/// A pipe or a device, such as /dev/stdout, cannot be replaced.
bool is_written_in_place(const fs::path& path) {
  return fs::exists(path) && !fs::is_regular_file(path);
}

void write(const OutputFile& output, const fs::path& path) {
  std::ofstream out(path, std::ios::binary);
  write_npy(out, output.array);
  out.close();
  if (!out) fail_to_write(output.destination);
}

/// A private folder beside a file, for its new contents and then for its old ones.
class Replacement {
 public:
  explicit Replacement(const fs::path& target)
      : target_(target), folder_(target.parent_path() / "kiln-XXXXXX") {
    const bool is_protected = fs::exists(target) && access(target.c_str(), W_OK) != 0;
    if (is_protected || mkdtemp(folder_.data()) == nullptr) fail_to_write(target);
  }
  Replacement(const Replacement&) = delete;
  ~Replacement() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path draft() const { return folder_ + "/new"; }

  void commit(bool may_undo) const {
    if (fs::is_regular_file(target_)) {
      fs::permissions(draft(), fs::status(target_).permissions());
      // Not every file system has links.
      if (may_undo && link(target_.c_str(), old().c_str()) != 0) fs::copy_file(target_, old());
    }
    if (rename(draft().c_str(), target_.c_str()) != 0) fail_to_write(target_);
  }

  void undo() const {
    if (fs::exists(old())) {
      fs::rename(old(), target_);
    } else {
      fs::remove(target_);
    }
  }

 private:
  fs::path old() const { return folder_ + "/old"; }

  fs::path target_;
  std::string folder_;
};

}  // namespace

fs::path destination_of(const fs::path& path) {
  return is_written_in_place(path) ? path : fs::weakly_canonical(fs::absolute(path));
}

void save_all(std::span<const OutputFile> outputs) {
  std::list<Replacement> replacements;
  for (const OutputFile& output : outputs) {
    const fs::path& target = output.destination;
    write(output, is_written_in_place(target) ? target : replacements.emplace_back(target).draft());
  }
  auto next = replacements.begin();
  try {
    for (; next != replacements.end(); ++next) next->commit(&*next != &replacements.back());
  } catch (...) {
    while (next != replacements.begin()) (--next)->undo();
    throw;
  }
}

}  // namespace kiln::cli
