#include "engine/request.hpp"

#include <fmt/core.h>

#include "codegen/device_headers.hpp"
#include "runtime/cpu/shim_headers.hpp"

namespace kiln::detail {

std::string Request::label() const {
  return fmt::format("{} {} {}", recipe.kernel_name, target.name(), recipe.variant);
}

cache::Key Request::key_for(runtime::Target other) const {
  return cache::Key(kernel_fields(recipe)
                        .field("headers", headers.digest())
                        .field("variant", recipe.variant)
                        .field("target", other.name())
                        .field("generator", generator_for(other)));
}

cache::FieldWriter kernel_fields(const Recipe& recipe) {
  cache::FieldWriter fields;
  fields.field("name", recipe.kernel_name)
      .fields("definition", recipe.definition)
      .fields("option", recipe.options);
  return fields;
}

std::string generator_for(runtime::Target target) {
  return fmt::format("{}{}", codegen::device_headers().digest,
                     target.is_cpu() ? runtime::cpu::shim_headers().digest : "");
}

std::string encode(const runtime::Binary& binary) {
  return cache::FieldWriter()
      .field("image", binary.image)
      .field("ptx", binary.ptx)
      .field("log", binary.log)
      .fields("lowered_name", binary.lowered_names)
      .fields("kernel", binary.kernels)
      .bytes();
}

runtime::Binary decode(std::string_view bytes) {
  cache::FieldReader reader(bytes);
  return {std::string(reader.field("image")), std::string(reader.field("ptx")),
          std::string(reader.field("log")), reader.fields("lowered_name"), reader.fields("kernel")};
}

}  // namespace kiln::detail
