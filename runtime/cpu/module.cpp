#include "runtime/cpu/module.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "core/fail.hpp"
#include "runtime/cpu/grid.hpp"
#include "runtime/cpu/image.hpp"
#include "runtime/cpu/temp_folder.hpp"

namespace kiln::runtime::cpu {
namespace {

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

/// The bytes stay in memory, since the temporary folder may forbid executing. They are opened
/// through a link with a fresh name: the loader takes a path that it has seen for the same library.
/// It would also expand `$LIB` in the folder's own path.
void* open_image(std::string_view image) {
  const TempFolder folder;
  const std::string link = folder.path().filename().native() + ".so";
  const int directory = open(folder.path().c_str(), O_PATH | O_CLOEXEC);
  const int file = memfd_create("kiln", MFD_CLOEXEC);
  const bool placed = directory >= 0 && file >= 0 &&
                      write(file, image.data(), image.size()) == std::ssize(image) &&
                      symlinkat(path_of_descriptor(file).c_str(), directory, link.c_str()) == 0;
  const int error = errno;
  const std::string path = path_of_descriptor(directory) + '/' + link;
  void* library = placed ? dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  close(file);
  close(directory);
  if (!library) {
    fail(ErrorKind::device, "cannot load the module: {}",
         placed ? dlerror() : std::strerror(error));
  }
  return library;
}

}  // namespace

CpuModule::CpuModule(std::string_view image) {
  const std::vector<Symbol> symbols = read_symbols(image);
  library_.reset(open_image(image));
  const link_map* loaded = nullptr;
  dlinfo(library_.get(), RTLD_DI_LINKMAP, static_cast<void*>(&loaded));

  for (const auto& [kind, name, offset, bytes] : symbols) {
    if (kind != Symbol::Kind::variable) continue;
    globals_[name] = {reinterpret_cast<void*>(loaded->l_addr + offset), bytes};
  }

  const auto add_kernel = [&](const std::string& name) {
    const auto variable = global(entry_symbol(name));
    const auto entry = variable ? *static_cast<const kiln_cpu::Entry*>(variable->address) : nullptr;
    const auto sizes = global(sizes_symbol(name));
    if (entry && sizes)
      kernels_[name] = {name, entry, static_cast<const unsigned*>(sizes->address)};
  };
  // As on CUDA, a kernel that is not `extern "C"` is found only through a name expression.
  for (const Symbol& symbol : symbols) {
    if (symbol.kind == Symbol::Kind::kernel) add_kernel(symbol.name);
  }
  for (std::size_t i = 0; global(entry_symbol(lowered_name(i))); ++i) add_kernel(lowered_name(i));
}

std::optional<FunctionHandle> CpuModule::function(const std::string& name) {
  const auto found = kernels_.find(name);
  if (found == kernels_.end()) return std::nullopt;
  return FunctionHandle{reinterpret_cast<std::uintptr_t>(&found->second)};
}

std::optional<Global> CpuModule::global(const std::string& name) {
  const auto found = globals_.find(name);
  if (found == globals_.end()) return std::nullopt;
  return found->second;
}

void CpuModule::Unload::operator()(void* library) const {
  const auto turn = take_turn();
  dlclose(library);
}

}  // namespace kiln::runtime::cpu
