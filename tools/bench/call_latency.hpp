#pragma once

namespace kiln::bench {

/// Prints what warm calls cost the host, in time and in allocations, beside a bare cuLaunchKernel.
void report_call_latency();

}  // namespace kiln::bench
