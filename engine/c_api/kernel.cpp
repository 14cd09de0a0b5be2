#include <kiln/kernel_file.hpp>

#include "engine/c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::c_api;

namespace {

std::string or_empty(const char* text) { return text != nullptr ? text : ""; }

decltype(kiln_kernel::value) from_file(const Engine& engine, const KernelFile& file,
                                       const char* name) {
  const KernelEntry& entry = file.find(given(name, "the name"));
  if (const std::optional<Function> function = function_of(entry)) {
    return kiln_kernel::Function{*function, engine};
  }
  if (const auto* const raw = std::get_if<RawDefinition>(&entry.definition)) {
    return engine.raw_module(*raw).function(name);
  }
  return engine.kernel(std::get<Definition>(entry.definition));
}

}  // namespace

kiln_status kiln_kernel_elementwise(const kiln_engine* engine, const char* name,
                                    const char* in_params, const char* out_params,
                                    const char* operation, kiln_kernel** kernel) {
  return create(kernel, [&] {
    return get(engine).elementwise({given(name, "the name"), or_empty(in_params),
                                    or_empty(out_params), given(operation, "the operation")});
  });
}

kiln_status kiln_kernel_reduction(const kiln_engine* engine, const char* name,
                                  const char* in_params, const char* out_params,
                                  const char* map_expr, const char* reduce_expr,
                                  const char* post_map_expr, const char* identity,
                                  kiln_kernel** kernel) {
  return create(kernel, [&] {
    return get(engine).reduction({given(name, "the name"), or_empty(in_params),
                                  or_empty(out_params), given(map_expr, "map_expr"),
                                  given(reduce_expr, "reduce_expr"),
                                  given(post_map_expr, "post_map_expr"), or_empty(identity)});
  });
}

kiln_status kiln_kernel_raw(const kiln_engine* engine, const char* name, const char* code,
                            kiln_kernel** kernel) {
  return create(kernel, [&] {
    return get(engine).raw_kernel(given(code, "the code"), given(name, "the name"));
  });
}

kiln_status kiln_kernel_fused(const kiln_engine* engine, const char* name, const char* in_params,
                              const char* expression, kiln_kernel** kernel) {
  return create(kernel, [&] {
    const FusedDefinition definition{given(name, "the name"), or_empty(in_params),
                                     given(expression, "the expression")};
    return kiln_kernel::Function{fuse(definition), get(engine)};
  });
}

kiln_status kiln_kernel_parse(const kiln_engine* engine, const char* name, const void* bytes,
                              size_t size, kiln_kernel** kernel) {
  return create(kernel, [&] {
    const std::string_view text(static_cast<const char*>(given(bytes, "the text")), size);
    return from_file(get(engine), KernelFile::parse(text, "the given text"), name);
  });
}

kiln_status kiln_kernel_read(const kiln_engine* engine, const char* name, const char* path,
                             kiln_kernel** kernel) {
  return create(kernel, [&] {
    return from_file(get(engine), KernelFile::read(given(path, "the path")), name);
  });
}

void kiln_kernel_release(kiln_kernel* kernel) { delete kernel; }
