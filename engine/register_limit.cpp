#include "engine/register_limit.hpp"

#include <fmt/format.h>
#include <kiln/error.hpp>

#include "codegen/emit.hpp"
#include "engine/resources.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::detail {

runtime::Binary compile_with_enough_registers(const runtime::Compiler& compiler,
                                              runtime::Source source, runtime::Target target) {
  // A few spills cost less than losing the blocks would.
  constexpr int tolerated_spill_bytes = 32;
  if (runtime::mentions(source.text, {codegen::least_blocks_macro})) {
    try {
      runtime::Binary binary = compiler.compile(source, target);
      if (spilled_bytes(binary.log) <= tolerated_spill_bytes) return binary;
    } catch (const Error& error) {
      // A function that is compiled apart cannot be held to the limit.
      if (!runtime::mentions(error.what(), {"max regcount"})) throw;
    }
    source.options.push_back(fmt::format("-D{}=0", codegen::least_blocks_macro));
  }
  return compiler.compile(source, target);
}

}  // namespace kiln::detail
