// Views and launch plans for any extents and strides, so that the sanitizer sees any overflow.
#include <limits>
#include <utility>

#include "codegen/overlap.hpp"
#include "codegen/plan.hpp"
#include "engine/access.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace kiln::fuzz {
namespace {

/// Turns bytes into choices.
struct Source {
  std::string_view rest;

  int below(int count) {
    if (rest.empty()) return 0;
    return static_cast<unsigned char>(std::exchange(rest, rest.substr(1)).front()) % count;
  }

  /// A small number, or one near a power of two of either sign.
  std::int64_t number() {
    const int form = below(256);
    if (form < 128) return form - 8;
    const std::uint64_t size = (std::uint64_t{1} << form % 64) + below(3) - 1;
    return static_cast<std::int64_t>(form < 192 ? size : -size);
  }

  Dims dims(int rank) {
    Dims values;
    while (values.size() < rank) values.push_back(number());
    return values;
  }

  Slice slice() { return {number(), number(), number()}; }
  DType dtype() { return all_dtypes[below(all_dtypes.size())].dtype; }
};

/// Nothing reads its elements.
Array make_view(Source& source, DType dtype) {
  ExternalMemory memory{reinterpret_cast<void*>(1ULL << 62), dtype, source.dims(source.below(5))};
  if (source.below(2) == 1) {
    for (std::int64_t& stride : memory.strides.emplace(source.dims(memory.shape.size()))) {
      stride -= stride % size_of(dtype);
    }
  }
  Array array = Array::on_host(memory);
  for (;;) {
    switch (source.below(6)) {
      case 0: return array;
      case 1: array = array.index({source.slice(), Ellipsis{}}); break;
      case 2: array = array.index({NewAxis{}, source.number()}); break;
      case 3: array = array.transpose(); break;
      case 4: array = array.view(source.dtype()); break;
      default:
        if (array.is_contiguous()) array = array.reshape(source.dims(source.below(5)));
    }
  }
}

bool plan_call(Source source) {
  using namespace codegen;
  static const Program programs[] = {
      lower(ElementwiseDefinition{"map", "T x, U y", "T z", "z = x + y"}),
      lower(ElementwiseDefinition{"indexed", "raw T x, raw U y", "T z", "z = x[i] + threadIdx.x"}),
      lower(ReductionDefinition{"dot", "T x, U y", "T z", "x * y + _J", "a + b", "z = a", "0"}),
      lower(PointerElementwiseDefinition{"copy", "float *x, float *y", "y[i] = x[i]"})};
  const Program& program = programs[source.below(std::size(programs))];
  std::vector<Operand> operands;
  for (int count = 2 + source.below(2); count > 0; --count) {
    operands.push_back(detail::operand_of(make_view(source, source.dtype())));
  }
  require(overlaps(operands[0], operands[0]) == (element_count(operands[0].shape) > 0),
          "an array overlaps itself");
  overlaps(operands[0], operands[1]);

  LoopOptions loop;
  const int option = source.below(4);
  if (option == 1) loop.size = source.number();
  if (option == 2) loop.axes = source.dims(source.below(4));
  if (option == 3) loop.range = source.slice();
  const auto launch = plan_launch(program, codegen::bind(program, operands, loop), loop,
                                  {.multiprocessors = 132, .general = source.below(2) == 1});
  require(!launch || (launch->grid.x > 0 && launch->grid.x <= std::numeric_limits<int>::max() &&
                      launch->grid.y > 0 && launch->grid.y <= 65535),
          "CUDA takes the grid");
  return true;
}

}  // namespace

void try_input(std::string_view input) {
  attempt([&] { return plan_call({input}); });
}

}  // namespace kiln::fuzz
