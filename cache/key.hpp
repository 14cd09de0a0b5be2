#pragma once

#include <string>

#include "cache/digest.hpp"
#include "cache/fields.hpp"

namespace kiln::cache {

/// Names everything that a value depends on. The digest only finds a candidate: a hit compares the
/// whole text.
class Key {
 public:
  explicit Key(const FieldWriter& fields) : Key(fields.bytes()) {}
  explicit Key(std::string text) : text_(std::move(text)), digest_(Digest::of(text_)) {}

  const std::string& text() const { return text_; }
  const Digest& digest() const { return digest_; }

  friend bool operator==(const Key& a, const Key& b) { return a.text_ == b.text_; }

  struct Hash {
    std::size_t operator()(const Key& key) const { return key.digest_.low; }
  };

 private:
  std::string text_;
  Digest digest_;
};

}  // namespace kiln::cache
