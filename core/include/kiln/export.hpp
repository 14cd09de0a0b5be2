#pragma once

/// Marks what the library exports. Everything else has hidden visibility.
#define KILN_API __attribute__((visibility("default")))
