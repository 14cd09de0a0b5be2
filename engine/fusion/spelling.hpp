// How the pieces of a graph are spelled in a kernel's strings.
#pragma once

#include "engine/fusion/graph.hpp"

namespace kiln::detail {

/// `text`, with whatever an identifier cannot hold replaced.
std::string as_identifier(std::string_view text);

/// An expression of exactly that dtype and value.
std::string literal(const Scalar& value);

/// Defines `scope::apply`, which takes the loop's inputs and then its outputs. Each loop has a
/// namespace of its own, so that its types and its preamble cannot clash with another's.
std::string define_loop(const Loop& loop, std::string_view scope);

/// Whether `define_loop` gives a plain function named `scope` instead, which returns the output.
bool returns_result(const Loop& loop);

std::string indented(std::string_view statements);

}  // namespace kiln::detail
