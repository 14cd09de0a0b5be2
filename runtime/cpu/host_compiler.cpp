#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "core/fail.hpp"
#include "runtime/cpu/host_options.hpp"
#include "runtime/cpu/image.hpp"
#include "runtime/cpu/process.hpp"
#include "runtime/cpu/shim_headers.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::runtime::cpu {

namespace {

namespace fs = std::filesystem;

/// A name with a slash is a path, and any other is looked for in PATH. Empty if it is not found.
fs::path find_program(const std::string& name) {
  std::vector<fs::path> folders = folders_in("PATH");
  folders.emplace_back("/usr/bin");
  if (mentions(name, {"/"})) folders = {""};
  for (const fs::path& folder : folders) {
    const fs::path path = folder / name;
    if (access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path)) return fs::absolute(path);
  }
  return {};
}

fs::path find_compiler(const std::string& chosen) {
  if (!chosen.empty()) return find_program(chosen);
  for (const char* name : {"g++", "clang++", "c++"}) {
    if (fs::path path = find_program(name); !path.empty()) return path;
  }
  return {};
}

/// Returns the folder to include them from. It lies deep enough for a name such as "../x.h".
std::string write_headers(const Source& source, const TempFolder& folder) {
  std::ptrdiff_t depth = 0;
  for (const Header& header : source.user_headers) {
    const fs::path name = header.name;
    depth = std::max(depth, std::count(name.begin(), name.end(), ".."));
  }
  fs::path include = "headers";
  while (depth-- > 0) include /= "below";

  for (const auto& [name, text] : shim_headers().files) folder.write(include / name, text);
  for (const auto& [name, text] : source.builtin_headers) folder.write(include / name, text);
  for (const auto& [name, text] : source.user_headers) {
    // The compiler reads an absolute name from where it is.
    if (fs::path(name).is_relative()) folder.write(include / name, text);
  }
  return folder / include;
}

bool is_identifier(std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) || c == '_'; };
  return !name.empty() && !std::isdigit(name[0]) && std::ranges::all_of(name, is_word);
}

std::string trampolines(const Source& source) {
  std::string text = "\n#line 1 \"name_expressions\"\n";
  for (std::size_t i = 0; i < source.name_expressions.size(); ++i) {
    text += fmt::format("KILN_CPU_ENTRY({}, {})\n", entry_symbol(lowered_name(i)),
                        source.name_expressions[i]);
  }
  text += "#line 1 \"kernels\"\n";
  for (const std::string& name : std::set(source.kernels.begin(), source.kernels.end())) {
    if (!is_identifier(name)) continue;
    text += fmt::format("KILN_CPU_NAMED_ENTRY({}, {})\n", entry_symbol(name), name);
  }
  return text;
}

/// Assembly that puts every `extern __shared__` array at the start of one buffer. Only the object
/// file tells their names: a macro cannot tell such a declaration from any other.
std::string dynamic_shared_memory(const std::vector<Symbol>& symbols) {
  std::string labels;
  for (const Symbol& symbol : symbols) {
    if (symbol.kind != Symbol::Kind::dynamic_shared) continue;
    labels += fmt::format(".globl {0}\n.hidden {0}\n{0}:\n", symbol.name);
  }
  if (labels.empty()) return "";
  return fmt::format(
      ".section .note.GNU-stack,\"\",%progbits\n.section .tbss,\"awT\",%nobits\n.balign 1024\n"
      "{}.zero {}\n",
      labels, max_shared_bytes);
}

std::vector<std::string> unmangled_kernels(const std::vector<Symbol>& symbols) {
  std::vector<std::string> names;
  for (const Symbol& symbol : symbols) {
    if (symbol.kind == Symbol::Kind::kernel && !symbol.name.starts_with("_Z")) {
      names.push_back(symbol.name);
    }
  }
  std::ranges::sort(names);
  return names;
}

std::string_view limit_behind(std::string_view log) {
  // The last is how Clang takes PTX's "f" for the x87's registers.
  if (mentions(log, {"Assembler messages", "'asm'", "inline asm", " in asm", "put constraint",
                     "Cannot pop empty stack"})) {
    return "inline PTX cannot run on the CPU device: give it an alternative under "
           "#ifdef KILN_CPU\n";
  }
  if (mentions(log, {"cub/", "thrust/", "cuda/std/", "cooperative_groups/", "mma.h"}) &&
      mentions(log, {"No such file", "file not found"})) {
    return "the CPU device lacks CUB, Thrust and most of the CUDA toolkit's headers: give them an "
           "alternative under #ifdef KILN_CPU\n";
  }
  return "";
}

class HostCompiler final : public Compiler {
 public:
  explicit HostCompiler(const std::string& chosen)
      : chosen_(chosen), program_(find_compiler(chosen)) {}

  std::optional<std::string> identity() const override {
    const auto file = file_identity(program_);
    if (!file) return std::nullopt;
    return fmt::format("{} {}", *file, shim_headers().digest);
  }

  std::string describe() const override { return fmt::format("{} ({})", version(), program_); }

  Binary compile(const Source& source, Target target) const override {
    if (!target.is_cpu()) {
      fail(ErrorKind::value, "the host's compiler cannot compile for {}", target.name());
    }
    const std::vector<std::string> options = host_options(source, mentions(version(), {"clang"}));
    const TempFolder folder;
    const std::string include = write_headers(source, folder);
    Binary binary;
    const auto build = [&](const char* product, std::vector<std::string> command) {
      command.insert(command.begin(), {program_, "-o", folder / product});
      const Finished step = run_program(std::move(command), folder);
      binary.log += without_folder(without_folder(step.output, include + '/'), folder / "");
      if (!step.succeeded || !fs::exists(folder / product)) {
        fail(ErrorKind::compile, "{}{}", limit_behind(binary.log), binary.log);
      }
      return folder.read(product);
    };

    std::vector<std::string> compile = {
        "-c",
        folder.write("source/kernel.cpp", named_text(source) + trampolines(source)),
        "-I" + include,
        "-include",
        include + "/kiln/cpu/shim.cuh",
        "-ffile-prefix-map=" + include + "/="};
    compile.insert(compile.end(), options.begin(), options.end());
    const std::vector<Symbol> symbols = read_symbols(build("kernel.o", compile));

    // -Bsymbolic, or a kernel named `index` or `select` would be the C library's function.
    std::vector<std::string> link = {"-shared", "-Wl,-Bsymbolic,-z,defs", folder / "kernel.o"};
    if (const std::string shared = dynamic_shared_memory(symbols); !shared.empty()) {
      link.push_back(folder.write("shared.s", shared));
    }
    binary.image = build("kernel.so", link);
    binary.kernels = unmangled_kernels(symbols);
    for (std::size_t i = 0; i < source.name_expressions.size(); ++i) {
      binary.lowered_names.push_back(lowered_name(i));
    }
    return binary;
  }

 private:
  /// The first line of --version.
  const std::string& version() const {
    if (program_.empty()) throw_missing();
    const std::scoped_lock lock(asking_);
    if (version_.empty()) {
      const Finished asked = run_program({program_, "--version"}, TempFolder());
      if (!asked.succeeded || asked.output.empty()) {
        fail(ErrorKind::unavailable, "{} is not a working C++ compiler. {}", program_,
             asked.output);
      }
      version_ = asked.output.substr(0, asked.output.find('\n'));
    }
    return version_;
  }

  [[noreturn]] void throw_missing() const {
    fail(ErrorKind::unavailable,
         "the CPU device needs a C++ compiler, and {}. Install g++ (11 or later) or clang++, and "
         "if need be set KILN_CXX to its path",
         chosen_.empty()
             ? "none of g++, clang++ and c++ is in PATH or /usr/bin"
             : "there is no program " + chosen_ + ", which KILN_CXX or the engine's options name");
  }

  std::string chosen_;
  std::string program_;
  mutable std::mutex asking_;
  mutable std::string version_;
};

}  // namespace
}  // namespace kiln::runtime::cpu

namespace kiln::runtime {

std::unique_ptr<Compiler> make_host_compiler(const std::string& program) {
  return std::make_unique<cpu::HostCompiler>(program);
}

}  // namespace kiln::runtime
