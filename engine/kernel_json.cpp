#include "engine/kernel_json.hpp"

#include <set>

#include "engine/json_text.hpp"
#include "engine/kernel_keys.hpp"

namespace kiln::detail {
namespace {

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

}  // namespace

std::string to_json(std::span<const KernelEntry> kernels) {
  Json list = Json::array();
  for (const KernelEntry& entry : kernels) list.push_back(write_entry(entry));
  return dump({{"kernels", list}});
}

std::string with_variant(std::string_view json, const std::string& file, const KernelEntry& kernel,
                         std::string_view variant) {
  const auto entries =
      json.empty() ? std::vector<KernelEntry>() : KernelFile::parse(json, file).kernels;
  return within(file, [&] {
    Json root = json.empty() ? Json{{"kernels", Json::array()}} : parse_json(json);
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

}  // namespace kiln::detail
