// Kernels in a JSON file, with the types to precompile them for.
#pragma once

#include <kiln/definition.hpp>
#include <kiln/function_definition.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace kiln {

/// A dtype for each placeholder.
using TypeBinding = std::map<std::string, DType>;
/// A rank for each raw array. The empty name stands for all of them.
using RankBinding = std::map<std::string, int>;

struct KernelEntry {
  std::string name;
  std::variant<Definition, RawDefinition, UfuncDefinition, FusedDefinition> definition;
  std::string file{};  ///< Where it was read, for messages.

  // What to precompile.
  std::vector<TypeBinding> types{};
  /// The inputs that calls pass as scalars. If absent, any input may come either way.
  std::optional<std::vector<std::string>> scalars{};
  std::vector<RankBinding> ndim{};
  std::vector<std::string> variants{};  ///< As Plan::variant names them.
};

class Function;

/// Nothing unless the entry is a ufunc or a fused function. See <kiln/function.hpp>.
KILN_API std::optional<Function> function_of(const KernelEntry& entry);

/// Failures are file errors that name the file, and the kernel and the key where there is one.
struct KILN_API KernelFile {
  std::string name;  ///< For messages.
  std::vector<KernelEntry> kernels;
  bool is_bundle = false;

  /// Each also takes a bundle, and gives the kernels that it carries.
  static KernelFile read(const std::filesystem::path& path);
  static KernelFile parse(std::string_view text, std::string name);

  /// The one kernel of that name, or the raw module that has it among its name expressions.
  const KernelEntry& find(std::string_view kernel) const;
};

}  // namespace kiln
