// What the host compiler and the CPU device agree on about a shared object.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::runtime::cpu {

struct Symbol {
  enum class Kind : std::uint8_t {
    kernel,          ///< An exported function.
    variable,        ///< Exported or not.
    dynamic_shared,  ///< An `extern __shared__` array, which no source defines.
  };

  Kind kind;
  std::string name;
  std::size_t offset;  ///< From the address at which a shared object is loaded.
  std::size_t bytes;
};

/// The symbols of these kinds in an object file or shared object. Throws if it is neither.
std::vector<Symbol> read_symbols(std::string_view image);

/// The variable that holds a kernel's kiln_cpu::Entry.
inline std::string entry_symbol(std::string_view kernel) {
  return "kiln_entry_" + std::string(kernel);
}

/// The variable that holds its kiln_cpu::ParameterSizes.
inline std::string sizes_symbol(std::string_view kernel) {
  return "sizes_of_" + entry_symbol(kernel);
}

/// The name under which a name expression's kernel is found.
inline std::string lowered_name(std::size_t expression) {
  return "kiln_expression_" + std::to_string(expression);
}

/// An H100's limit on dynamic shared memory.
inline constexpr unsigned max_shared_bytes = 227 * 1024;

}  // namespace kiln::runtime::cpu
