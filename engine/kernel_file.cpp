#include <kiln/dims.hpp>
#include <kiln/function.hpp>
#include <kiln/kernel_file.hpp>
#include <nlohmann/json.hpp>

#include <set>

#include "cache/file.hpp"
#include "codegen/program.hpp"
#include "core/fail.hpp"
#include "engine/bundles.hpp"
#include "engine/kernel_json.hpp"
#include "engine/suggestion.hpp"

namespace kiln {
namespace {

using Json = nlohmann::ordered_json;
using Strings = std::vector<std::string>;
using AnyDefinition = decltype(KernelEntry::definition);

// The keys of each kind of kernel, for reading and for writing.

enum Need : std::uint8_t { optional, required };

/// Visits the members that the kind has. Those that several kinds share have one name in all.
template <typename D, typename Visit>
  requires requires(D d) { d.options; }
void visit_keys(D& d, Visit visit) {
  if constexpr (requires { d.in_params; }) {
    visit("in_params", d.in_params, required);
    visit("out_params", d.out_params, required);
  }
  if constexpr (requires { d.arguments; }) {
    visit("arguments", d.arguments, requires { d.dtype_out; } ? optional : required);
  }
  if constexpr (requires { d.operation; }) {
    visit("operation", d.operation, required);
    visit("loop_prep", d.loop_prep, optional);
    visit("after_loop", d.after_loop, optional);
  } else if constexpr (requires { d.identity; }) {
    visit("map_expr", d.map_expr, required);
    visit("reduce_expr", d.reduce_expr, required);
    visit("post_map_expr", d.post_map_expr, required);
    visit("identity", d.identity, optional);
    visit("reduce_type", d.reduce_type, optional);
  } else if constexpr (requires { d.neutral; }) {
    visit("dtype_out", d.dtype_out, required);
    visit("neutral", d.neutral, required);
    visit("reduce_expr", d.reduce_expr, required);
    visit("map_expr", d.map_expr, optional);
  } else {
    visit("code", d.code, required);
    visit("name_expressions", d.name_expressions, optional);
  }
  if constexpr (requires { d.preamble; }) visit("preamble", d.preamble, optional);
  visit("options", d.options, optional);
}

template <typename D, typename Visit>
void visit_keys(D& d, Visit visit) {
  if constexpr (requires { d.loops; }) {
    visit("loops", d.loops, required);
    visit("operation", d.operation, optional);
    visit("preamble", d.preamble, optional);
  } else {
    visit("in_params", d.in_params, required);
    visit("expression", d.expression, required);
  }
}

template <typename Any, typename Visit>
void visit_definition(Any& definition, Visit visit) {
  std::visit(
      [&](auto& form) {
        if constexpr (requires { form.index(); }) {
          std::visit(visit, form);
        } else {
          visit(form);
        }
      },
      definition);
}

/// Runs `step`, and says in its failure where it was.
template <typename Step>
auto within(std::string_view place, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    fail(ErrorKind::file, "{}: {}", place, error.what());
  }
}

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
  visit_definition(entry.definition, [&](auto& definition) { visit_keys(definition, visit); });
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
  visit_definition(entry.definition, [&](auto& definition) {
    if constexpr (requires { definition.name; }) {
      definition.name = entry.name;
      check_declarations(definition);
    }
  });
  return entry;
}

Json write_definition(const KernelEntry& entry) {
  Json kernel{{"name", entry.name}, {"kind", "raw"}};
  visit_definition(entry.definition, [&](const auto& definition) {
    if constexpr (requires { definition.operation; }) kernel["kind"] = "elementwise";
    if constexpr (requires { definition.reduce_expr; }) kernel["kind"] = "reduction";
    if constexpr (requires { definition.loops; }) kernel["kind"] = "ufunc";
    if constexpr (requires { definition.expression; }) kernel["kind"] = "fused";
    visit_keys(definition, [&]<typename Value>(const char* key, const Value& value, Need need) {
      if constexpr (std::same_as<Value, DType>) {
        kernel[key] = name_of(value);
      } else if constexpr (std::same_as<Value, std::vector<UfuncLoop>>) {
        for (const auto& [types, code] : value) kernel[key].push_back(Json::array({types, code}));
      } else if (need == required || !value.empty()) {
        kernel[key] = value;
      }
    });
  });
  return kernel;
}

Json write_entry(const KernelEntry& entry) {
  Json kernel = write_definition(entry);
  for (const TypeBinding& binding : entry.types) {
    Json& types = kernel["types"].emplace_back(Json::object());
    for (const auto& [placeholder, dtype] : binding) types[placeholder] = name_of(dtype);
  }
  if (entry.scalars) kernel["scalars"] = *entry.scalars;
  if (!entry.ndim.empty()) kernel["ndim"] = entry.ndim;
  if (!entry.variants.empty()) kernel["variants"] = entry.variants;
  return kernel;
}

// Files.

Json parse_json(std::string_view text) {
  // The parser would let the later of two equal keys win, silently.
  std::vector<std::set<std::string>> keys_of_open_objects;
  const auto refuse_repeats = [&](int, Json::parse_event_t event, const Json& parsed) {
    if (event == Json::parse_event_t::object_start) keys_of_open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) keys_of_open_objects.pop_back();
    if (event == Json::parse_event_t::key && !keys_of_open_objects.back().insert(parsed).second) {
      fail(ErrorKind::file, "the key '{}' is given twice in one object", read_string(parsed));
    }
    return true;
  };
  try {
    return Json::parse(text, refuse_repeats, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail(ErrorKind::file, "not JSON in UTF-8: {}", message.substr(message.find("] ") + 2));
  }
}

std::string dump(const Json& root) {
  try {
    return root.dump(2) + '\n';
  } catch (const Json::type_error&) {
    fail(ErrorKind::file, "a kernel's text is not UTF-8, which a kernel file needs");
  }
}

std::vector<KernelEntry> read_entries(const Json& root) {
  if (root.is_object()) check_keys(root, {"kernels"});
  if (!root.contains("kernels") || !root["kernels"].is_array()) {
    fail(ErrorKind::file, R"(a kernel file has the form {{"kernels": [{{"name": ...}}]}})");
  }
  std::vector<KernelEntry> entries;
  for (const Json& kernel : root["kernels"]) {
    const std::string place = kernel.contains("name") && kernel["name"].is_string()
                                  ? fmt::format("kernel '{}'", read_string(kernel["name"]))
                                  : fmt::format("kernel number {}", entries.size() + 1);
    entries.push_back(within(place, [&] { return read_entry(kernel); }));
  }
  return entries;
}

}  // namespace

KernelFile KernelFile::read(const std::filesystem::path& path) {
  return parse(cache::read_file(path), path);
}

KernelFile KernelFile::parse(std::string_view text, std::string name) {
  const bool is_bundle = cache::Bundle::is_bundle(text);
  auto kernels = within(name, [&] {
    return read_entries(parse_json(is_bundle ? detail::kernel_file_in(cache::Bundle(text)) : text));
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

std::string detail::to_json(std::span<const KernelEntry> kernels) {
  Json list = Json::array();
  for (const KernelEntry& entry : kernels) list.push_back(write_entry(entry));
  return dump({{"kernels", list}});
}

std::string detail::with_variant(std::string_view json, const std::string& file,
                                 const KernelEntry& kernel, std::string_view variant) {
  return within(file, [&] {
    Json root = json.empty() ? Json{{"kernels", Json::array()}} : parse_json(json);
    const std::vector<KernelEntry> entries = read_entries(root);
    if (!json.empty() && !Json::accept(json)) {
      fail(ErrorKind::file, "rewriting it would lose its comments; use a file of its own");
    }
    const Json definition = write_definition(kernel);
    const auto found = std::ranges::find(entries, definition, write_definition);
    Json& listed = root["kernels"][found - entries.begin()];
    if (found == entries.end()) listed = definition;

    std::set<std::string> variants;
    if (found != entries.end()) variants.insert(found->variants.begin(), found->variants.end());
    if (!variant.empty()) variants.emplace(variant);
    if (!variants.empty()) listed["variants"] = variants;
    return dump(root);
  });
}

}  // namespace kiln
