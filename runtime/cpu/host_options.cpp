#include "runtime/cpu/host_options.hpp"

#include <algorithm>

#include "runtime/toolchain.hpp"

namespace kiln::runtime::cpu {
namespace {

/// Options that concern only the GPU's code are dropped.
void translate(const Option& option, std::vector<std::string>& to) {
  if (is_one_of(option.name, {"-D", "-U", "-I", "-std"})) {
    to.push_back(option.spelling());
  } else if (option.name == "-include") {
    to.insert(to.end(), {option.name, option.value});
  } else if (is_one_of(option.name, {"-G", "--device-debug"})) {
    to.insert(to.end(), {"-g", "-O0"});
  } else if (is_one_of(option.name, {"-lineinfo", "--generate-line-info"})) {
    to.emplace_back("-g");
  } else if (is_one_of(option.name, {"-w", "--disable-warnings"})) {
    to.emplace_back("-w");
  }
}

}  // namespace

std::vector<std::string> host_options(const Source& source, bool is_clang) {
  std::vector<std::string> options = {
      "-std=c++17", "-O2", "-fPIC", "-pipe", "-fno-exceptions", "-fno-rtti", "-fno-math-errno",
      // Kernels cast between vector types and let integers wrap, as the GPU allows.
      "-fno-strict-aliasing", "-fwrapv",
      // Each load of a module has its own variables.
      "-fvisibility=hidden", "-fno-semantic-interposition",
      // NVRTC has none of these complaints.
      "-Wno-attributes", "-Wno-psabi", "-Wno-register", "-Wno-narrowing"};
  if (is_clang) {
    options.emplace_back("-Wno-pass-failed");
  } else {
    // The last would turn a division by zero into a trap that cannot be stepped over.
    options.insert(options.end(), {"-fno-gnu-unique", "-fno-extern-tls-init",
                                   "-fno-isolate-erroneous-paths-dereference"});
  }
  for (const Option& option : parse_options(source.options)) translate(option, options);
  return options;
}

}  // namespace kiln::runtime::cpu
