#include <nanobind/stl/string.h>
#include <kiln/inspect.hpp>

#include "engine/python/bindings.hpp"

namespace kiln::python {

void bind_inspection(nb::module_& module) {
  nb::class_<Inspection>(module, "Inspection", "What the compiler made of a kernel.",
                         nb::is_final())
      .def_prop_ro(
          "summary",
          [](const Inspection& self) {
            return nb::module_::import_("json").attr("loads")(self.summary_json());
          },
          "The schedule, the resources and the findings, as `kiln inspect --json` gives them.")
      .def_ro("source", &Inspection::source)
      .def_prop_ro("ptx", [](const Inspection& self) { return self.code.ptx; })
      .def_ro("interleaved_ptx", &Inspection::interleaved_ptx)
      .def("sass", &Inspection::sass, nb::call_guard<nb::gil_scoped_release>(), "Runs nvdisasm.");
}

}  // namespace kiln::python
