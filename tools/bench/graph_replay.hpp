#pragma once

namespace kiln::bench {

/// Prints what each of a chain of small kernels takes in Kiln's graph, beside a hand-captured one.
void report_graph_replay();

}  // namespace kiln::bench
