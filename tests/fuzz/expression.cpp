// A fused function's text, traced and cut into kernels. The first byte picks dtypes and shapes.
#include <kiln/function.hpp>

#include "codegen/program.hpp"
#include "engine/access.hpp"
#include "engine/fusion/function_state.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace kiln::fuzz {

void try_input(std::string_view input) {
  if (input.empty()) return;
  using detail::Node;
  const auto choice = static_cast<unsigned char>(input.front());
  const DType dtype = all_dtypes[choice % all_dtypes.size()].dtype;
  const Dims shapes[] = {{5, 7}, {7}, {3, 1, 7}, {0, 7}};
  const std::vector<Dims> given{shapes[choice >> 4 & 3], shapes[choice >> 6], {}};

  const auto graph = std::make_shared<detail::ExprGraph>("fuzzed");
  const std::vector<Expr> inputs{
      graph->add({.kind = Node::Kind::array, .dtype = dtype, .rank = given[0].size()}),
      graph->add({.kind = Node::Kind::array,
                  .dtype = DType::float32,
                  .rank = given[1].size(),
                  .index = 1}),
      graph->add(
          {.kind = Node::Kind::scalar, .dtype = DType::float64, .is_weak = true, .index = 2})};
  const Function function = fuse({"f", "T x, float32 y, float64 s", std::string(input.substr(1))});
  const auto pipeline = attempt([&] {
    std::vector<int> outputs;
    for (const Expr& result : detail::Access::state(function)->body(inputs, {})) {
      outputs.push_back(result.node());
    }
    graph->outputs = outputs;
    return detail::make_pipeline({*graph, function.name(), given, /*longest_row=*/1024});
  });
  if (!pipeline) return;

  require(pipeline->results.size() == graph->outputs.size(), "each result has a place");
  for (const detail::Step& step : pipeline->steps) {
    const std::size_t operands = step.inputs.size() + step.outputs.size();
    if (operands > codegen::max_parameters) continue;
    require(codegen::lower(step.definition).parameters.size() == operands,
            "a kernel takes what its step passes");
  }
}

}  // namespace kiln::fuzz
