#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/fail.hpp"
#include "runtime/cuda/negation_guard.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/cuda/nvrtc_search.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::runtime::cuda {
namespace {

// A source is said to lie here, where nothing can, so that `#include "x.h"` does not search the
// working directory. --no-source-include would also stop the toolkit's headers finding their own.
constexpr std::string_view empty_folder = "/proc/self/kiln/";

// Built-in headers in this folder stand in for the C and C++ libraries', which NVRTC lacks.
constexpr std::string_view nvrtc_only_folder = "nvrtc/";

std::string architecture_for(const Nvrtc& nvrtc, Target target) {
  const auto newer = std::ranges::upper_bound(nvrtc.architectures, target.sm);
  if (newer == nvrtc.architectures.begin()) {
    fail(ErrorKind::unavailable,
         "NVRTC {}.{} cannot compile for {}: its oldest target is sm_{}. Set KILN_NVRTC to an "
         "older one",
         nvrtc.major, nvrtc.minor, target.name(), nvrtc.architectures.front());
  }
  // A GPU that NVRTC does not know gets PTX, which its driver compiles.
  const int nearest = *std::prev(newer);
  return fmt::format("{}_{}", nearest == target.sm ? "sm" : "compute", nearest);
}

std::vector<std::string> options_for(const Nvrtc& nvrtc, const Source& source, Target target) {
  const std::vector<Option> chosen = parse_options(source.options);
  const auto is_chosen = [&](std::string_view name) {
    return std::ranges::count(chosen, name, &Option::name) > 0;
  };
  std::vector<std::string> options = {"-default-device", "-Xptxas=-v"};
  if (!is_chosen("-arch")) options.push_back("-arch=" + architecture_for(nvrtc, target));
  if (!is_chosen("-std")) options.emplace_back("-std=c++17");
  // NVRTC's own cache loads the driver, and drops ptxas's report on a hit.
  if (nvrtc.is_at_least(12, 9)) options.emplace_back("--no-cache");

  for (const Option& option : chosen) options.push_back(option.spelling());
  // Among include folders it is the first that wins.
  for (const auto& folder : nvrtc.include_folders) options.push_back("-I" + folder.string());
  return options;
}

/// Whether a failure may be due to --minimal, which leaves out textures, surfaces and the CUDA
/// runtime's types and functions.
bool misses_full_language(std::string_view log) {
  return mentions(log, {"\"cuda", "\"CUuuid", "\"tex", "\"surf", "<<<"});
}

std::vector<std::string> unmangled_entries(std::string_view ptx) {
  constexpr std::string_view marker = ".entry ";
  std::vector<std::string> names;
  for (auto at = ptx.find(marker); at != std::string_view::npos; at = ptx.find(marker, at + 1)) {
    const std::string_view line = ptx.substr(ptx.rfind('\n', at) + 1);
    if (!line.starts_with(".visible .entry ")) continue;
    const std::string_view rest = ptx.substr(at + marker.size());
    if (!rest.starts_with("_Z")) names.emplace_back(rest.substr(0, rest.find_first_of("( \n")));
  }
  std::ranges::sort(names);
  return names;
}

/// One run of NVRTC.
class Compilation {
 public:
  Compilation(const Nvrtc& nvrtc, const Source& source, const std::vector<std::string>& options)
      : nvrtc_(nvrtc), source_(source), program_(create(), Destroy{&nvrtc}) {
    for (const std::string& expression : source.name_expressions) {
      nvrtc.check(nvrtc.add_name_expression(program_.get(), expression.c_str()));
    }
    std::vector<const char*> arguments(options.size());
    std::ranges::transform(options, arguments.begin(), &std::string::c_str);
    result_ =
        nvrtc.compile_program(program_.get(), static_cast<int>(arguments.size()), arguments.data());
  }

  bool succeeded() const { return result_ == NVRTC_SUCCESS; }

  std::string log() const {
    return without_folder(read_text(nvrtc_.get_log_size, nvrtc_.get_log), empty_folder);
  }

  Binary binary() const {
    Binary binary{.log = log()};
    if (result_ == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
      fail(ErrorKind::unavailable, "NVRTC is incomplete: {}", binary.log);
    }
    if (!succeeded() && !binary.log.empty()) fail(ErrorKind::compile, "{}", binary.log);
    nvrtc_.check(result_);

    binary.ptx = read_text(nvrtc_.get_ptx_size, nvrtc_.get_ptx);
    binary.image = read(nvrtc_.get_cubin_size, nvrtc_.get_cubin);
    if (binary.image.empty()) binary.image = binary.ptx;
    if (binary.image.empty()) {
      fail(ErrorKind::compile, "{}: with these options NVRTC gives no code to load", source_.name);
    }
    binary.kernels = unmangled_entries(binary.ptx);
    for (const std::string& expression : source_.name_expressions) {
      const char* name = nullptr;
      nvrtc_.check(nvrtc_.get_lowered_name(program_.get(), expression.c_str(), &name));
      binary.lowered_names.emplace_back(name);
    }
    return binary;
  }

 private:
  using GetSize = nvrtcResult (*)(nvrtcProgram, std::size_t*);
  using GetBytes = nvrtcResult (*)(nvrtcProgram, char*);

  struct Destroy {
    const Nvrtc* nvrtc;
    void operator()(nvrtcProgram program) const { nvrtc->destroy_program(&program); }
  };

  nvrtcProgram create() const {
    std::deque<std::string> terminated;
    std::vector<const char*> names;
    std::vector<const char*> texts;
    const auto add = [&](std::string_view name, std::string_view text) {
      if (std::ranges::count(names, name) > 0) return;  // NVRTC refuses a name given twice.
      names.push_back(terminated.emplace_back(name).c_str());
      texts.push_back(terminated.emplace_back(text).c_str());
    };
    for (const auto& [name, text] : source_.user_headers) add(name, text);
    for (const auto& [name, text] : source_.builtin_headers) {
      add(name.substr(name.starts_with(nvrtc_only_folder) ? nvrtc_only_folder.size() : 0), text);
    }

    const std::string path = std::string(empty_folder) + source_.name;
    nvrtcProgram program = nullptr;
    nvrtc_.check(nvrtc_.create_program(&program, named_text(source_).c_str(), path.c_str(),
                                       static_cast<int>(names.size()), texts.data(), names.data()));
    return program;
  }

  std::string read(GetSize get_size, GetBytes get_bytes) const {
    std::size_t size = 0;
    nvrtc_.check(get_size(program_.get(), &size));
    std::string bytes(size, '\0');
    if (size > 0) nvrtc_.check(get_bytes(program_.get(), bytes.data()));
    return bytes;
  }

  std::string read_text(GetSize get_size, GetBytes get_bytes) const {
    std::string text = read(get_size, get_bytes);
    if (text.ends_with('\0')) text.pop_back();
    return text;
  }

  const Nvrtc& nvrtc_;
  const Source& source_;
  std::unique_ptr<std::remove_pointer_t<nvrtcProgram>, Destroy> program_;
  nvrtcResult result_;
};

class NvrtcCompiler final : public Compiler {
 public:
  explicit NvrtcCompiler(const std::string& library)
      : search_(find_nvrtc(library)), identity_(file_identity(search_.library)) {}

  std::optional<std::string> identity() const override { return identity_; }

  std::string describe() const override {
    return fmt::format("NVRTC {}.{} ({})", nvrtc().major, nvrtc().minor, search_.library.string());
  }

  Binary compile(const Source& source, Target target) const override {
    Binary binary = run_nvrtc(source, target);
    if (std::optional<GuardedPtx> guarded = guard_negations(binary.ptx)) {
      // NVRTC takes no PTX, so the driver assembles it. An older target's cubin is right as it is.
      if (target.sm >= guarded->oldest_sm_at_risk || binary.image == binary.ptx) {
        binary.image = guarded->text;
      }
      binary.ptx = std::move(guarded->text);
    }
    return binary;
  }

 private:
  Binary run_nvrtc(const Source& source, Target target) const {
    const Nvrtc& library = nvrtc();
    std::vector<std::string> options = options_for(library, source, target);
    // --minimal takes 3 ms off every compile. CUB is known to need what it leaves out.
    if (library.is_at_least(12, 4) && !mentions(source.text, {"<cub/"})) {
      options.emplace_back("--minimal");
      const Compilation minimal(library, source, options);
      if (minimal.succeeded() || !misses_full_language(minimal.log())) return minimal.binary();
      options.pop_back();
    }
    return Compilation(library, source, options).binary();
  }

  const Nvrtc& nvrtc() const {
    if (search_.library.empty()) fail(ErrorKind::unavailable, "{}", search_.why_none);
    const std::scoped_lock lock(loading_);
    if (!nvrtc_) nvrtc_.emplace(search_.library);
    return *nvrtc_;
  }

  NvrtcSearch search_;
  std::optional<std::string> identity_;
  mutable std::mutex loading_;
  mutable std::optional<Nvrtc> nvrtc_;
};

}  // namespace
}  // namespace kiln::runtime::cuda

namespace kiln::runtime {

std::unique_ptr<Compiler> make_nvrtc_compiler(const std::string& library) {
  return std::make_unique<cuda::NvrtcCompiler>(library);
}

}  // namespace kiln::runtime
