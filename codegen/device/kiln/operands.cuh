// How a thread's share of each operand moves between memory and registers.
//
// A thread holds `slots` packs of `lanes` neighbouring elements. It loads them all before it uses
// any, which keeps enough bytes in flight to fill the memory bus.
#pragma once

#include <kiln/walk.cuh>

// For `__launch_bounds__`. Left to itself, the assembler aims at 32 registers, and so waits for a
// thread's first loads before it issues the last. Told that four blocks will do, it takes up to 64.
#ifndef KILN_LEAST_BLOCKS
#define KILN_LEAST_BLOCKS 4
#endif

namespace kiln {

enum class Access {
  vector,   ///< Side by side and aligned: one instruction a pack.
  shifted,  ///< Side by side, at any alignment.
  splat,    ///< One element for the whole pack.
  strided,  ///< Evenly spaced.
  gather,   ///< The pack may cross the end of a row, so each lane is located.
};

template <typename Element, int lanes>
struct alignas(sizeof(Element) * lanes) Pack {
  Element lane[lanes];
};

template <typename Element, int lanes,
          bool as_words = (sizeof(Element) < 4 && sizeof(Element) * lanes >= 4)>
struct MovedAs {
  using Type = Pack<Element, lanes>;
};
template <typename Element, int lanes>
struct MovedAs<Element, lanes, true> : MovedAs<unsigned, sizeof(Element) * lanes / 4> {};

/// A pack as it moves in one instruction. Left to itself, the compiler splits narrow elements.
template <typename Element, int lanes>
using Moved = typename MovedAs<Element, lanes>::Type;

template <typename Element, int lanes>
KILN_DEVICE void copy_pack(void* to, const void* from) {
  *static_cast<Moved<Element, lanes>*>(to) = *static_cast<const Moved<Element, lanes>*>(from);
}

/// Reads narrow elements at any alignment, through the aligned words that hold them.
template <int words>
KILN_DEVICE void load_shifted(void* to, const void* from) {
  const unsigned skew = reinterpret_cast<size_t>(from) % 4;
  const auto* aligned = reinterpret_cast<const unsigned*>(static_cast<const char*>(from) - skew);
  unsigned loaded[words + 1];
  repeat<words>([&](int word) KILN_INLINE { loaded[word] = aligned[word]; });
  loaded[words] = aligned[skew ? words : words - 1];
  repeat<words>([&](int word) KILN_INLINE {
    static_cast<unsigned*>(to)[word] = __funnelshift_r(loaded[word], loaded[word + 1], 8 * skew);
  });
}

/// One instruction, where the compiler's own shift and mask make two. Byte kernels are bound by
/// them.
template <typename Element>
KILN_DEVICE Element byte_of(const void* words, int at) {
  if constexpr (Element(-1) < 0) return static_cast<const Element*>(words)[at];
  const unsigned byte =
      __byte_perm(static_cast<const unsigned*>(words)[at / 4], 0, 0x4440 + at % 4);
  if (byte > 255) __builtin_unreachable();
  return byte;
}

/// A thread's packs of one array. `load_one` and `store_one` serve elements that fill no pack. The
/// track is no template parameter, since every instance of a function adds to the compile time.
template <typename Element, Access access, int lanes, int slots>
struct Packs {
  Element* data;
  int track;
  Pack<Element, lanes> packs[slots];

  template <typename Where>
  KILN_DEVICE Element* address(const Where& site, int lane) const {
    if constexpr (access == Access::gather) {
      return data + as_signed(site.offset(track, lane));
    } else if constexpr (access == Access::strided) {
      return data + as_signed(site.offset(track) + lane * site.step(track));
    } else {
      return data + as_signed(site.offset(track)) + (access == Access::splat ? 0 : lane);
    }
  }

  template <typename Where>
  KILN_DEVICE void load(int slot, const Where& site) {
    using Whole = Moved<Element, lanes>;
    if constexpr (access == Access::vector) {
      *reinterpret_cast<Whole*>(packs + slot) = *reinterpret_cast<const Whole*>(address(site, 0));
    } else if constexpr (access == Access::shifted && sizeof(Element) < 4 && sizeof(Whole) >= 4) {
      load_shifted<sizeof(Whole) / 4>(packs + slot, address(site, 0));
    } else {
      repeat<lanes>([&](int lane) KILN_INLINE { packs[slot].lane[lane] = *address(site, lane); });
    }
  }

  template <typename Where>
  KILN_DEVICE void load_one(const Where& site) {
    packs[0].lane[0] = *address(site, 0);
  }

  KILN_DEVICE Element value(int slot, int lane) const {
    if constexpr (sizeof(Element) == 1 && lanes >= 4 && access <= Access::shifted) {
      return byte_of<Element>(packs + slot, lane);
    } else {
      return packs[slot].lane[lane];
    }
  }

  template <typename Where>
  KILN_DEVICE void store(int, const Where&) {}
  template <typename Where>
  KILN_DEVICE void store_one(const Where&) {}
};

/// An operand that is read.
template <typename Element, int on_track, Access access, int lanes, int slots>
struct Input : Packs<Element, access, lanes, slots> {
  static constexpr int own_track = on_track;

  KILN_DEVICE explicit Input(const Element* memory) {
    this->data = const_cast<Element*>(memory);
    this->track = on_track;
  }
};

/// An operand that starts with its old value and is stored afterwards. If the user's code always
/// overwrites it, the compiler drops the load.
template <typename Element, int on_track, Access access, int lanes, int slots>
struct Output : Packs<Element, access, lanes, slots> {
  static constexpr int own_track = on_track;

  KILN_DEVICE explicit Output(Element* memory) {
    this->data = memory;
    this->track = on_track;
  }

  KILN_DEVICE Element& value(int slot, int lane) { return this->packs[slot].lane[lane]; }

  template <typename Where>
  KILN_DEVICE void store(int slot, const Where& site) {
    using Whole = Moved<Element, lanes>;
    if constexpr (access == Access::vector) {
      *reinterpret_cast<Whole*>(this->address(site, 0)) =
          *reinterpret_cast<Whole*>(this->packs + slot);
    } else {
      repeat<lanes>([&](int lane) KILN_INLINE { *this->address(site, lane) = value(slot, lane); });
    }
  }

  template <typename Where>
  KILN_DEVICE void store_one(const Where& site) {
    *this->address(site, 0) = value(0, 0);
  }
};

/// Hands the user's code a track's own value: `i` in a map, `_J` and `_i` in a reduction.
template <typename Value, int track, int lanes, int slots>
struct Position {
  static constexpr int own_track = track;

  Value values[slots][lanes];

  template <typename Where>
  KILN_DEVICE void load(int slot, const Where& site) {
    repeat<lanes>([&](int lane) KILN_INLINE { values[slot][lane] = site.offset(track, lane); });
  }
  template <typename Where>
  KILN_DEVICE void load_one(const Where& site) {
    values[0][0] = site.offset(track);
  }
  KILN_DEVICE Value value(int slot, int lane) const { return values[slot][lane]; }
  template <typename Where>
  KILN_DEVICE void store(int, const Where&) {}
  template <typename Where>
  KILN_DEVICE void store_one(const Where&) {}
};

/// Runs the user's code on one element of each operand.
template <typename Code, typename... Operands>
KILN_DEVICE auto apply(const Code& code, int slot, int lane, Operands&... operands) {
  return code(operands.value(slot, lane)...);
}

/// Runs a map's body on one pack of each operand, and stores the outputs.
template <typename Body, typename Where, int... lane, typename... Operands>
KILN_DEVICE void map_pack(const Body& body, int slot, const Where& site, Indices<lane...>,
                          Operands&... operands) {
  (apply(body, slot, lane, operands...), ...);
  (operands.store(slot, site), ...);
}

}  // namespace kiln
