// How the caches and bundles name a binary, and how they hold it.
#pragma once

#include "cache/key.hpp"
#include "engine/builder.hpp"
#include "engine/user_headers.hpp"

namespace kiln::detail {

/// One binary that is wanted, and the headers that go into it.
struct Request {
  const Recipe& recipe;
  UserHeaders headers;
  runtime::Target target;

  /// For people.
  std::string label() const;
  cache::Key key() const { return key_for(target); }
  /// The key of the same code for another target.
  cache::Key key_for(runtime::Target other) const;
};

/// The part of a key that is the same for all of a kernel's variants.
cache::FieldWriter kernel_fields(const Recipe& recipe);

/// Changes whenever the generated code may, and with it the way in which a binary is launched.
std::string generator_for(runtime::Target target);

std::string encode(const runtime::Binary& binary);
runtime::Binary decode(std::string_view bytes);

}  // namespace kiln::detail
