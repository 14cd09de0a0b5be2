#pragma once

#include <mutex>

#include "runtime/cpu/block_runner.hpp"

namespace kiln::runtime::cpu {

/// Holds the one queue that all streams of all CPU devices share. Work is done while it is held, so
/// to take it is to wait for everything queued before.
std::unique_lock<std::mutex> take_turn();

/// Takes a turn and runs every block, on several cores if they last long enough to pay for it.
void run_grid(const Launch& launch);

}  // namespace kiln::runtime::cpu
