#include <nanobind/stl/string.h>

#include "engine/python/bindings.hpp"
#include "engine/python/session.hpp"

namespace kiln::python {
namespace {

void bind_engine(nb::module_& module) {
  nb::class_<DeviceInfo>(module, "DeviceInfo", nb::is_final())
      .def_ro("name", &DeviceInfo::name)
      .def_ro("arch", &DeviceInfo::arch)
      .def_ro("is_gpu", &DeviceInfo::is_gpu)
      .def_ro("ordinal", &DeviceInfo::ordinal)
      .def_ro("multiprocessors", &DeviceInfo::multiprocessors)
      .def_ro("memory_bytes", &DeviceInfo::memory_bytes);
  nb::class_<EngineStats>(module, "Stats", nb::is_final())
      .def_ro("compiles", &EngineStats::compiles)
      .def_ro("memory_hits", &EngineStats::memory_hits)
      .def_ro("bundle_hits", &EngineStats::bundle_hits)
      .def_ro("disk_hits", &EngineStats::disk_hits);

  module.def("device_info", device, "Describes the device that Kiln runs on.");
  module.def(
      "stats", [] { return engine().stats(); }, "Where this process's kernels have come from.");
  module.def("synchronize", [] { engine().synchronize(); }, "Waits for all work on the device.");
}

}  // namespace
}  // namespace kiln::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_kiln, module) {
  using namespace kiln::python;
  // Objects that the engine or another library still holds at exit are left to the system.
  nb::set_leak_warnings(false);
  module.attr("__version__") = KILN_VERSION;
  bind_errors(module);
  bind_host_buffer(module);
  bind_engine(module);
  bind_streams(module);
  bind_array(module);
  bind_creation(module);
  bind_inspection(module);
  bind_kernels(module);
  bind_numerics(module);
  bind_functions(module);
  bind_operators(module);
  bind_raw_kernels(module);
}
