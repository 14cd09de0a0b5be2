// Reading kernel files.
#include <kiln/dims.hpp>
#include <kiln/function.hpp>
#include <kiln/kernel_file.hpp>

#include <utility>

#include "codegen/program.hpp"
#include "core/limits.hpp"
#include "engine/bundles.hpp"
#include "engine/json_text.hpp"
#include "engine/kernel_keys.hpp"
#include "engine/suggestion.hpp"

namespace kiln {
namespace {

using detail::Json;
using detail::Need;
using detail::within;
using enum Need;
using Strings = std::vector<std::string>;
using AnyDefinition = decltype(KernelEntry::definition);

// Values. Wherever a list is taken, one item may stand for it.

[[noreturn]] void fail_expecting(std::string_view wanted, const Json& found) {
  fail(ErrorKind::file, "expected {}, but found {}", wanted,
       found.is_structured() ? std::string("an ") + found.type_name() : found.dump());
}

template <typename Read>
auto read_list(const Json& json, Read read) {
  std::vector<decltype(read(json))> items;
  for (const Json& item : json.is_array() ? json : Json::array({json})) items.push_back(read(item));
  return items;
}

std::string read_string(const Json& json) {
  if (!json.is_string()) fail_expecting("a string", json);
  return json.get<std::string>();
}

std::string read_code(const Json& json) {
  if (json.is_number() || json.is_boolean()) return json.dump();  // As in "identity": 0.
  std::string code;
  for (const std::string& line : read_list(json, read_string)) code += line + '\n';
  return code.substr(0, code.size() - 1);
}

DType read_dtype(const Json& json) {
  const std::string name = read_string(json);
  if (const auto dtype = find_dtype(name)) return *dtype;
  Strings names;
  for (const DTypeInfo& type : all_dtypes) names.emplace_back(type.name);
  fail(ErrorKind::file, "'{}' is no dtype; {}", name, detail::suggest(name, names));
}

int read_rank(const Json& json) {
  if (!json.is_number_unsigned() || json > max_rank) fail_expecting("a number of axes", json);
  return json.get<int>();
}

/// {"T": [a, b], "U": [c, d]} gives all four pairs. A list of such objects gives their union.
template <typename Value>
std::vector<std::map<std::string, Value>> read_bindings(const Json& json,
                                                        Value (*read)(const Json&)) {
  std::vector<std::map<std::string, Value>> all;
  for (const Json& group : json.is_array() ? json : Json::array({json})) {
    if (!group.is_object()) fail_expecting(R"(an object such as {"T": ["float32"]})", group);
    decltype(all) product(1);
    for (const auto& item : group.items()) {
      const std::string& name = item.key();
      const auto values = within(name, [&] { return read_list(item.value(), read); });
      if (values.empty()) fail(ErrorKind::file, "{}: the list is empty", name);
      limits::combinations.check(all.size() + product.size() * values.size());
      for (auto& binding : std::exchange(product, {})) {
        for (const Value value : values) {
          binding[name] = value;
          product.push_back(binding);
        }
      }
    }
    all.insert(all.end(), product.begin(), product.end());
  }
  return all;
}

void read_into(std::string& code, const Json& json) { code = read_code(json); }
void read_into(Strings& list, const Json& json) { list = read_list(json, read_string); }
void read_into(std::optional<Strings>& list, const Json& json) { read_into(list.emplace(), json); }
void read_into(DType& dtype, const Json& json) { dtype = read_dtype(json); }
/// Each loop is as "ff->f", or as ["ff->f", its own code].
void read_into(std::vector<UfuncLoop>& loops, const Json& json) {
  loops = read_list(json, [](const Json& loop) {
    if (!loop.is_array()) return UfuncLoop{read_string(loop)};
    if (loop.size() != 2) fail_expecting("a loop's types and its code", loop);
    return UfuncLoop{read_string(loop[0]), read_code(loop[1])};
  });
}
void read_into(std::vector<TypeBinding>& types, const Json& json) {
  types = read_bindings(json, read_dtype);
}
void read_into(std::vector<RankBinding>& ranks, const Json& json) {
  const bool names_arrays = (json.is_array() && !json.empty() ? json.front() : json).is_object();
  ranks = read_bindings(names_arrays ? json : Json::object({{"", json}}), read_rank);
}

void check_keys(const Json& object, const Strings& known) {
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::find(known, key) != known.end()) continue;
    fail(ErrorKind::file, "unknown key '{}'; {}", key, detail::suggest(key, known));
  }
}

/// A null counts as no value.
template <typename Value>
void read_key(const Json& object, const char* key, Value& value, Need need) {
  if (const auto found = object.find(key); found != object.end() && !found->is_null()) {
    within(fmt::format("key '{}'", key), [&] { read_into(value, *found); });
  } else if (need == required) {
    fail(ErrorKind::file, "the key '{}' is missing", key);
  }
}

// Kernels.

template <typename Visit>
void visit_keys_of_entry(KernelEntry& entry, Visit visit) {
  visit("name", entry.name, required);
  detail::visit_definition(entry.definition,
                           [&](auto& definition) { detail::visit_keys(definition, visit); });
  const bool is_ufunc = std::holds_alternative<UfuncDefinition>(entry.definition);
  if (!is_ufunc && !std::holds_alternative<FusedDefinition>(entry.definition)) {
    visit("variants", entry.variants, optional);
  }
  if (std::holds_alternative<RawDefinition>(entry.definition)) return;
  visit("scalars", entry.scalars, optional);
  if (is_ufunc) return;
  visit("types", entry.types, optional);
  visit("ndim", entry.ndim, optional);
}

AnyDefinition blank_definition(const Json& kernel) {
  const Strings kinds{"elementwise", "reduction", "raw", "ufunc", "fused"};
  std::string kind;
  read_key(kernel, "kind", kind, optional);
  const bool has_pointers = kernel.contains("arguments") || kernel.contains("dtype_out");
  if (kind == "elementwise") {
    return has_pointers ? Definition(PointerElementwiseDefinition{}) : ElementwiseDefinition{};
  }
  if (kind == "reduction") {
    return has_pointers ? Definition(PointerReductionDefinition{}) : ReductionDefinition{};
  }
  if (kind == "raw") return RawDefinition{};
  if (kind == "ufunc") return UfuncDefinition{};
  if (kind == "fused") return FusedDefinition{};
  fail(ErrorKind::file, "{}; {}",
       kind.empty() ? "the key 'kind' is missing" : "key 'kind': '" + kind + "' is no kind",
       detail::suggest(kind, kinds));
}

/// What an engine would refuse, while the key is still known.
void check_declarations(const auto& definition) {
  if constexpr (requires { definition.in_params; }) {
    within("key 'in_params'", [&] { codegen::parse_parameters(definition.in_params, false); });
    within("key 'out_params'", [&] { codegen::parse_parameters(definition.out_params, true); });
  } else {
    within("key 'arguments'", [&] { codegen::parse_c_parameters(definition.arguments); });
  }
  codegen::lower(definition);
}

void check_declarations(const UfuncDefinition& definition) { ufunc(definition); }
void check_declarations(const FusedDefinition& definition) { fuse(definition); }

KernelEntry read_entry(const Json& kernel) {
  if (!kernel.is_object()) fail_expecting("an object", kernel);
  KernelEntry entry{.definition = blank_definition(kernel)};
  // CuPy's last three arguments change neither the code nor the results.
  Strings known{"kind", "reduce_dims", "no_return", "return_tuple"};
  visit_keys_of_entry(entry, [&](const char* key, auto&, Need) { known.emplace_back(key); });
  check_keys(kernel, known);
  visit_keys_of_entry(
      entry, [&](auto key, auto& value, Need need) { read_key(kernel, key, value, need); });
  detail::visit_definition(entry.definition, [&](auto& definition) {
    if constexpr (requires { definition.name; }) {
      definition.name = entry.name;
      check_declarations(definition);
    }
  });
  return entry;
}

// Files.

std::vector<KernelEntry> read_entries(const Json& root) {
  if (root.is_object()) check_keys(root, {"kernels"});
  if (!root.contains("kernels") || !root["kernels"].is_array()) {
    fail(ErrorKind::file, R"(a kernel file has the form {{"kernels": [{{"name": ...}}]}})");
  }
  std::vector<KernelEntry> entries;
  std::size_t combinations = 0;
  for (const Json& kernel : root["kernels"]) {
    const std::string place = kernel.contains("name") && kernel["name"].is_string()
                                  ? fmt::format("kernel '{}'", read_string(kernel["name"]))
                                  : fmt::format("kernel number {}", entries.size() + 1);
    entries.push_back(within(place, [&] { return read_entry(kernel); }));
    limits::combinations.check(combinations +=
                               entries.back().types.size() + entries.back().ndim.size());
  }
  return entries;
}

}  // namespace

KernelFile KernelFile::read(const std::filesystem::path& path) {
  return parse(cache::Bundle::read(path), path);
}

KernelFile KernelFile::parse(std::string_view text, std::string name) {
  const bool is_bundle = cache::Bundle::is_bundle(text);
  auto kernels = within(name, [&] {
    return read_entries(
        detail::parse_json(is_bundle ? detail::kernel_file_in(cache::Bundle(text)) : text));
  });
  for (KernelEntry& entry : kernels) entry.file = name;
  return {std::move(name), std::move(kernels), is_bundle};
}

const KernelEntry& KernelFile::find(std::string_view kernel) const {
  const KernelEntry* found = nullptr;
  Strings all_names;
  for (const KernelEntry& entry : kernels) {
    const auto* raw = std::get_if<RawDefinition>(&entry.definition);
    Strings names = raw != nullptr ? raw->name_expressions : Strings{};
    names.push_back(entry.name);
    all_names.insert(all_names.end(), names.begin(), names.end());
    if (std::ranges::find(names, kernel) == names.end()) continue;
    if (found != nullptr) fail(ErrorKind::file, "{}: two kernels are named '{}'", name, kernel);
    found = &entry;
  }
  if (found != nullptr) return *found;
  fail(ErrorKind::file, "{}: no kernel is named '{}'; {}", name, kernel,
       detail::suggest(kernel, all_names));
}

}  // namespace kiln
