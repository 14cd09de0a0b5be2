// The process's one engine, and how it shares the interpreter's lock and objects.
#pragma once

#include <kiln/engine.hpp>

#include <memory>

#include "engine/python/errors.hpp"

namespace kiln::python {

/// Made on first use and never destroyed, as the driver may be gone when statics are.
const Engine& engine();

/// Opens the device.
const DeviceInfo& device();

/// Something borrowed from Python, to be given back with the GIL held.
struct Loan {
  void* resource;
  void (*give_back)(void* resource);
  /// The lender may reuse the memory at once, on a stream that does not follow the default one.
  bool waits_for_default_stream = false;
};

/// Borrows a reference to `object`.
Loan loan_of(nb::handle object);

/// An owner for ExternalMemory, which any thread may drop at any time, even after Python has ended.
std::shared_ptr<void> hold(Loan loan);

}  // namespace kiln::python
