#pragma once

#include <kiln/walk.cuh>

namespace kiln {

/// An operand that stays in memory, because the user's code or another operand can see it there.
/// Its packs have one lane.
template <typename Element, int track, int slots>
struct InMemory {
  static constexpr int own_track = track;

  Element* data;
  Element* elements[slots];

  KILN_DEVICE explicit InMemory(Element* memory) : data(memory) {}

  template <typename Where>
  KILN_DEVICE void load(int slot, const Where& site) {
    elements[slot] = data + as_signed(site.offset(track));
  }
  KILN_DEVICE Element& value(int slot, int) const { return *elements[slot]; }
  template <typename Where>
  KILN_DEVICE void store(int, const Where&) {}
};

}  // namespace kiln
