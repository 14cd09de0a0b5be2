// Choosing among a ufunc's loops, by NumPy 2's rules.
#include "engine/fusion/ufunc.hpp"

#include "core/fail.hpp"
#include "engine/fusion/casting.hpp"

namespace kiln {
namespace detail {
namespace {

struct Overload {
  std::vector<DType> inputs;  ///< The loop may take them in a wider dtype.
  std::shared_ptr<const Loop> loop;
};
using Overloads = std::vector<Overload>;

std::optional<DType> dtype_lettered(char letter) {
  constexpr std::string_view letters = "?bhilBHILeEfdFD";  // In the order of DType.
  if (letter == 'q') return DType::int64;
  if (letter == 'Q') return DType::uint64;
  const std::size_t at = letters.find(letter);
  return at == std::string_view::npos ? std::nullopt : std::optional(all_dtypes[at].dtype);
}

bool is_weak(const Expr& input) { return node_of(input).is_weak; }

/// A weak scalar stays weak only if an array is of its category or above.
void settle_scalars(std::vector<Expr>& inputs, Promotion promotion) {
  const auto level = [](const Expr& input) {
    return std::min(category_of(input.dtype()), Category::real);
  };
  std::optional<Category> highest;
  for (const Expr& input : inputs) {
    if (!is_weak(input)) highest = std::max(highest.value_or(Category::boolean), level(input));
  }
  const bool exact = promotion == Promotion::comparison && highest == Category::integer;
  for (Expr& input : inputs) {
    if (level(input) > highest || exact) input = cast(input, input.dtype());
  }
}

bool accepts(const Overload& overload, std::span<const Expr> inputs, Casting rule) {
  return std::ranges::equal(inputs, overload.inputs, [&](const Expr& input, DType dtype) {
    if (!is_weak(input)) return can_cast(input.dtype(), dtype, rule);
    return rule == Casting::unsafe || category_of(input.dtype()) <= category_of(dtype);
  });
}

const Overload& choose(const Overloads& loops, std::span<const Expr> inputs,
                       const FunctionOptions& options) {
  const auto first_accepting = [&](Casting rule) {
    return std::ranges::find_if(loops, [&](const Overload& overload) {
      const auto is_wanted = [&](DType dtype) { return options.dtype.value_or(dtype) == dtype; };
      return std::ranges::all_of(overload.loop->outputs, is_wanted) &&
             accepts(overload, inputs, rule);
    });
  };
  auto found = first_accepting(std::min(options.casting, Casting::safe));
  for (const Casting rule : {Casting::same_kind, Casting::unsafe}) {
    if (found == loops.end() && options.dtype && rule <= options.casting) {
      found = first_accepting(rule);
    }
  }
  if (found != loops.end() && !found->loop->operation.empty()) return *found;

  std::string types;
  for (const Expr& input : inputs) (types += types.empty() ? "" : ", ") += name_of(input.dtype());
  if (options.dtype) (types += ") and gives (") += name_of(*options.dtype);
  fail(ErrorKind::type, "{}: no loop takes ({}) under the casting rule '{}'",
       loops.front().loop->name, types, describe(options.casting));
}

std::vector<Expr> apply(const Overloads& loops, Promotion promotion, std::span<const Expr> given,
                        const FunctionOptions& options) {
  std::vector<Expr> inputs(given.begin(), given.end());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (promotion == Promotion::logical || (promotion == Promotion::selection && at == 0)) {
      inputs[at] = cast(inputs[at], DType::boolean);
    }
  }
  settle_scalars(inputs, promotion);

  const Overload& chosen = choose(loops, inputs, options);
  Node node{.kind = Node::Kind::apply,
            .is_weak = promotion == Promotion::arithmetic && !options.dtype &&
                       std::ranges::all_of(given, is_weak),
            .loop = chosen.loop};
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    node.rank = std::max(node.rank, inputs[at].rank());
    node.operands.push_back(
        cast(cast(inputs[at], chosen.inputs[at]), node.loop->inputs[at]).node());
  }
  std::vector<Expr> outputs;
  outputs.reserve(node.loop->outputs.size());
  for (const DType dtype : node.loop->outputs) {
    node.dtype = dtype;
    outputs.push_back(inputs.front().graph()->add(node));
    ++node.index;
  }
  return outputs;
}

}  // namespace

Loop parse_loop(const std::string& name, std::string_view types) {
  const auto parse = [&](std::string_view letters) {
    std::vector<DType> dtypes;
    for (const char letter : letters) {
      if (const auto dtype = dtype_lettered(letter)) dtypes.push_back(*dtype);
    }
    if (dtypes.empty() || dtypes.size() != letters.size()) {
      fail(ErrorKind::value, "{}: '{}' is not a loop such as 'ff->f'", name, types);
    }
    return dtypes;
  };
  // With no arrow, the outputs are as the inputs.
  const std::size_t arrow = types.find("->");
  return {name, parse(types.substr(0, arrow)),
          parse(arrow == std::string_view::npos ? types : types.substr(arrow + 2))};
}

std::shared_ptr<FunctionState> make_ufunc(std::vector<Loop> loops, Promotion promotion) {
  Overloads shared;
  for (Loop& loop : loops) {
    std::vector<DType> inputs = loop.inputs;
    // The compiler would widen a 16-bit real at every use. As a node, that is done once.
    if (promotion == Promotion::arithmetic) {
      std::ranges::transform(inputs, loop.inputs.begin(), widened_dtype);
    }
    shared.push_back({std::move(inputs), std::make_shared<Loop>(std::move(loop))});
  }
  return std::make_shared<FunctionState>(
      shared.front().loop->name, Function::Kind::ufunc,
      static_cast<int>(shared.front().inputs.size()),
      [=](std::span<const Expr> inputs, const FunctionOptions& options) {
        return apply(shared, promotion, inputs, options);
      });
}

}  // namespace detail

Function ufunc(const UfuncDefinition& definition) {
  const std::string& name = definition.name;
  if (definition.loops.empty()) fail(ErrorKind::value, "{}: a ufunc needs a loop", name);
  std::vector<detail::Loop> loops;
  for (const auto& [types, operation] : definition.loops) {
    detail::Loop& loop = loops.emplace_back(detail::parse_loop(name, types));
    loop.operation = operation.empty() ? definition.operation : operation;
    loop.preamble = definition.preamble;
    loop.is_builtin = false;
    if (loop.operation.empty()) fail(ErrorKind::value, "{}: loop '{}' has no code", name, types);
    if (loop.inputs.size() != loops.front().inputs.size() ||
        loop.outputs.size() != loops.front().outputs.size()) {
      fail(ErrorKind::value, "{}: loops '{}' and '{}' differ in their numbers of arguments", name,
           definition.loops.front().types, types);
    }
  }
  const auto state = detail::make_ufunc(std::move(loops), detail::Promotion::usual);
  // Each input's type is free.
  for (int at = 0; at < *state->input_count; ++at) {
    state->parameters.push_back(
        {fmt::format("in{}", at), std::string(1, static_cast<char>('A' + at))});
  }
  return Function(state);
}

}  // namespace kiln
