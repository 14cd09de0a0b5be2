// Random numbers, the BLAS and the benchmark helper, which kiln's Python modules dress as CuPy's.
#include <kiln/benchmark.hpp>
#include <kiln/blas.hpp>
#include <kiln/random.hpp>

#include <random>

#include "engine/python/bindings.hpp"
#include "engine/python/operands.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

using namespace nb::literals;

std::uint64_t fresh_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>()(entropy);
}

// Like the engine, these are never destroyed.
const Random& generator() {
  static const auto* const shared = new Random(engine(), fresh_seed());
  return *shared;
}

const Blas& blas() {
  static const auto* const shared = new Blas(engine());
  return *shared;
}

template <auto distribution>
Array draw_reals(nb::handle shape, nb::handle dtype, nb::handle p, nb::handle q) {
  return (generator().*distribution)(to_dims(shape), to_dtype(dtype), to_number(p).as<double>(),
                                     to_number(q).as<double>(), CallStream().get());
}

Array draw_integers(nb::handle shape, nb::handle dtype, nb::handle first, nb::handle last) {
  return generator().integers(to_dims(shape), to_dtype(dtype), to_number(first), to_number(last),
                              CallStream().get());
}

/// One call of a BLAS routine, on arrays of any library.
class BlasCall {
 public:
  explicit BlasCall(nb::handle stream) : stream_(stream) { options.stream = stream_.get(); }

  Argument operand(nb::handle value) {
    if (!operands_.add(value, false)) {
      raise(PyExc_TypeError, "expected an array or a number, not %s", class_name(value));
    }
    return operands_.arguments().back();
  }

  const Array& array(nb::handle value, bool is_written = false) {
    return operands_.add_array(value, is_written);
  }

  nb::object finish(Array result = {}) const {
    operands_.finish();
    return result ? to_python(std::move(result)) : nb::none();
  }

  CallOptions options;

 private:
  CallStream stream_;
  Operands<Argument> operands_{3, stream_};
};

nb::object axpy(nb::handle a, nb::handle x, nb::handle y, nb::handle stream) {
  BlasCall call(stream);
  blas().axpy(call.operand(a), call.array(x), call.array(y, true), call.options);
  return call.finish();
}

nb::object scal(nb::handle a, nb::handle x, nb::handle stream) {
  BlasCall call(stream);
  blas().scal(call.operand(a), call.array(x, true), call.options);
  return call.finish();
}

template <auto routine>
nb::object reduce_one(nb::handle x, nb::handle stream) {
  BlasCall call(stream);
  return call.finish((blas().*routine)(call.array(x), call.options));
}

template <auto routine>
nb::object reduce_two(nb::handle x, nb::handle y, nb::handle stream) {
  BlasCall call(stream);
  return call.finish((blas().*routine)(call.array(x), call.array(y), call.options));
}

nb::object norm(nb::handle x, nb::handle axis, bool keepdims) {
  BlasCall call({});
  if (is_given(axis)) call.options.axes = to_dims(axis);
  call.options.keepdims = keepdims;
  return call.finish(blas().nrm2(call.array(x), call.options));
}

Timing time_work(const nb::callable& work, int samples, int warmups, nb::handle stream) {
  const CallStream on(stream);
  return benchmark(engine(), [&] { work(); }, {samples, warmups, on.get()});
}

}  // namespace

void bind_numerics(nb::module_& module) {
  module
      .def(
          "seed_random",
          [](nb::handle seed) {
            generator().seed(seed.is_none() ? fresh_seed() : to_number(seed).as<std::uint64_t>());
          },
          "seed"_a.none())
      .def("draw_uniform", draw_reals<&Random::uniform>, "shape"_a, "dtype"_a.none(), "p"_a, "q"_a)
      .def("draw_normal", draw_reals<&Random::normal>, "shape"_a, "dtype"_a.none(), "p"_a, "q"_a)
      .def("draw_integers", draw_integers, "shape"_a, "dtype"_a, "first"_a, "last"_a);

  const auto stream = "stream"_a = nb::none();
  module.def("axpy", axpy, "a"_a, "x"_a, "y"_a, nb::kw_only(), stream, "y += a * x")
      .def("scal", scal, "a"_a, "x"_a, nb::kw_only(), stream, "x *= a")
      .def("dotu", reduce_two<&Blas::dot>, "x"_a, "y"_a, nb::kw_only(), stream, "The sum of x * y.")
      .def("dotc", reduce_two<&Blas::dotc>, "x"_a, "y"_a, nb::kw_only(), stream,
           "The sum of conj(x) * y.")
      .def("nrm2", reduce_one<&Blas::nrm2>, "x"_a, nb::kw_only(), stream, "The Euclidean norm.")
      .def("asum", reduce_one<&Blas::asum>, "x"_a, nb::kw_only(), stream, "The sum of |re| + |im|.")
      .def("iamax", reduce_one<&Blas::iamax>, "x"_a, nb::kw_only(), stream,
           "The first index, from zero, of the largest |re| + |im|.")
      .def("euclidean_norm", norm, "x"_a, "axis"_a.none(), "keepdims"_a);

  nb::class_<Timing>(module, "Timing", "Device seconds for one call.", nb::is_final())
      .def_ro("median", &Timing::median)
      .def_ro("min", &Timing::min)
      .def_ro("max", &Timing::max)
      .def_ro("calls_a_sample", &Timing::calls_a_sample)
      .def("__repr__", [](const Timing& self) {
        return nb::str("<Timing: {:.1f} us ({:.1f} to {:.1f})>")
            .format(self.median * 1e6, self.min * 1e6, self.max * 1e6);
      });
  module.def("benchmark", time_work, "work"_a, nb::kw_only(),
             "samples"_a = BenchmarkOptions().samples, "warmups"_a = BenchmarkOptions().warmups,
             stream, "Times work() between device events, after a warm-up.");
}

}  // namespace kiln::python
