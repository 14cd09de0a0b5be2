// Users' code, through the tokenizer and all that reads its tokens. "@" ends the preamble.
#include "codegen/tokenizer.hpp"

#include <array>

#include "codegen/conditionals.hpp"
#include "codegen/dialect.hpp"
#include "codegen/includes.hpp"
#include "codegen/raw_source.hpp"
#include "codegen/usage.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace kiln::fuzz {
namespace {

using namespace codegen;

void check_tokens(std::string_view code) {
  const std::vector<Token> tokens = tokenize(code);
  const std::vector<int> partners = pair_brackets(tokens);
  const char* read_up_to = code.begin();
  for (int at = 0; at < std::ssize(tokens); ++at) {
    const std::string_view text = tokens[at].text;
    require(!text.empty() && text.begin() >= read_up_to && text.end() <= code.end(),
            "tokens are parts of the code, in order");
    read_up_to = text.end();
    require(tokens[at].is_identifier() == is_identifier(text), "identifiers are told apart");
    const int partner = partners[at];
    require(partner < 0 || partner == std::ssize(tokens) || partners[partner] == at,
            "brackets come in pairs");
  }
}

void check_includes(std::string_view code) {
  const char* read_up_to = code.begin();
  for (const auto& [spelling] : find_includes(code)) {
    if (spelling.empty()) continue;
    require(spelling.size() >= 2 && spelling.begin() >= read_up_to, "includes do not overlap");
    read_up_to = spelling.end();
  }
}

void check_widening(std::string_view code) {
  const std::string widened = widen_conditionals(code);
  require(std::ranges::count(widened, '\n') == std::ranges::count(code, '\n'),
          "lines keep their numbers");
  std::size_t at = 0;
  for (const char letter : code) {
    at = widened.find(letter, at);
    require(at++ != std::string::npos, "widening only inserts");
  }
}

void check_usage(const Definition& definition, std::string_view header) {
  Program program = lower(definition);
  const Usage alone = program.usage;
  require(std::ranges::is_sorted(alone.identifiers), "identifiers can be searched");
  heed_headers(program, header, true);
  require(!program.usage.coordinates || (program.usage.sizes && program.usage.position),
          "coordinates come with what computes them");
  require(program.usage.position || !alone.position, "a header takes no name away");
}

}  // namespace

void try_input(std::string_view input) {
  check_tokens(input);
  check_includes(input);
  check_widening(input);
  dialect_prelude(std::array{input}, std::array{DType::float16});
  emit_raw_source({.code = std::string(input)}, find_plain_kernels(input));

  const std::string preamble(take_part(input, '@'));
  const std::string code(input);
  check_usage(ElementwiseDefinition{"k", "T x, raw T r", "T y", code, preamble}, preamble);
  check_usage(PointerElementwiseDefinition{"k", "const float *x, float *y", code}, preamble);
  check_usage(PointerReductionDefinition{.map_expr = code, .arguments = "float *x, float *y"},
              preamble);
}

}  // namespace kiln::fuzz
