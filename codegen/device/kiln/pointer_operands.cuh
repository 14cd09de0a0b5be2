// PyCUDA-style pointers that the user's code touches only as `p[i]`, and that so fit in registers.
#pragma once

#include <kiln/operands.cuh>

namespace kiln {

/// Stands in for the pointer.
template <typename Element>
struct OnlyElement {
  Element& element;

  KILN_DEVICE Element& operator[](size_t) const { return element; }
};

/// A pointer that is not const, yet is never plainly assigned. It is stored only if it changed,
/// which costs nothing once the compiler has seen that it cannot.
template <typename Element, int track, Access access, int lanes, int slots>
struct MaybeOutput : Output<Element, track, access, lanes, slots> {
  using Base = Output<Element, track, access, lanes, slots>;
  using Base::Base;

  Pack<Element, lanes> loaded[slots];

  template <typename Where>
  KILN_DEVICE void load(int slot, const Where& site) {
    Base::load(slot, site);
    loaded[slot] = this->packs[slot];
  }
  template <typename Where>
  KILN_DEVICE void load_one(const Where& site) {
    Base::load_one(site);
    loaded[0].lane[0] = this->value(0, 0);
  }
  template <typename Where>
  KILN_DEVICE void store(int slot, const Where& site) {
    if (changed<sizeof(loaded[0])>(slot)) Base::store(slot, site);
  }
  template <typename Where>
  KILN_DEVICE void store_one(const Where& site) {
    if (changed<sizeof(Element)>(0)) Base::store_one(site);
  }

  template <int bytes>
  KILN_DEVICE bool changed(int slot) const {
    const auto* before = reinterpret_cast<const unsigned char*>(&loaded[slot]);
    const auto* after = reinterpret_cast<const unsigned char*>(&this->packs[slot]);
    bool differs = false;
#pragma unroll
    for (int byte = 0; byte < bytes; ++byte) differs |= before[byte] != after[byte];
    return differs;
  }
};

}  // namespace kiln
