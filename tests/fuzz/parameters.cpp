// A parameter list, in CuPy's form and in PyCUDA's. What is accepted reads back the same.
#include "codegen/parameters.hpp"

#include "codegen/program.hpp"
#include "codegen/tokenizer.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace kiln::fuzz {
namespace {

using codegen::Parameter;
using codegen::Passing;

std::string in_cupys_form(const Parameter& parameter) {
  return fmt::format("{}{} {}", parameter.passing == Passing::raw ? "raw " : "",
                     parameter.dtype ? name_of(*parameter.dtype) : parameter.type, parameter.name);
}

std::string in_pycudas_form(const Parameter& parameter) {
  return fmt::format("{}{} {}{}", parameter.is_written ? "" : "const ", parameter.type,
                     parameter.passing == Passing::pointer ? "*" : "", parameter.name);
}

void check_round_trip(std::string_view list, auto parse, auto spell) {
  for (const Parameter& parameter : attempt([&] { return parse(list); }).value_or(parse(""))) {
    require(codegen::is_identifier(parameter.name), "a name is an identifier");
    const Parameter again = parse(spell(parameter)).at(0);
    require(spell(again) == spell(parameter) && again.dtype == parameter.dtype,
            "a parameter reads back the same");
  }
}

}  // namespace

void try_input(std::string_view input) {
  check_round_trip(
      input, [](std::string_view list) { return codegen::parse_parameters(list, false); },
      in_cupys_form);
  check_round_trip(input, codegen::parse_c_parameters, in_pycudas_form);
  const std::string list(input);
  attempt([&] { return codegen::lower(ElementwiseDefinition{.in_params = list}); });
  attempt([&] { return codegen::lower(PointerReductionDefinition{.arguments = list}); });
}

}  // namespace kiln::fuzz
