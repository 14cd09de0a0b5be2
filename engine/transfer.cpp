#include "engine/transfer.hpp"

#include "engine/chunks.hpp"
#include "engine/engine_state.hpp"
#include "engine/host_copy.hpp"

namespace kiln::detail {
namespace {

/// Below this, starting threads costs more than they save.
bool is_small(const Array& array) { return array.bytes() <= 2 * lane_bytes; }

/// Calls `move(lane, host, pinned, device)` for each chunk: two arrays, and an address.
void for_each_chunk(const Array& host, const Array& device, StreamState& stream, const auto& move) {
  stream.engine().wait([&](runtime::Device& waited) { waited.synchronize(stream.handle()); });
  const Dims order = c_order(host.rank());
  const Chunks chunks(host.shape(), order, [&](const Dims& extents) {
    return element_count(extents) * size_of(host.dtype()) <= lane_bytes;
  });
  const Chunks::Axes all(host.rank(), true);
  Lanes lanes(stream.engine(), chunks.count(all));
  lanes.for_each(chunks.count(all), [&](const Lane& lane, std::int64_t index) {
    const Box box = chunks.move(chunks.largest(), all, index);
    const Array part = part_of(host, box);
    move(lane, part, packed_like(part, order, host, lane.pinned), part_of(device, box).data());
  });
}

}  // namespace

void upload(const Array& to, const Array& from, StreamState& stream) {
  if (!is_small(from)) {
    for_each_chunk(from, to, stream,
                   [](const Lane& lane, const Array& host, const Array& pinned, void* device) {
                     copy_on_host(pinned, host);
                     lane.upload(device, 0, host.bytes());
                   });
    return;
  }
  const Array packed = from.is_contiguous() ? from : from.copy();
  stream.engine().wait([&](runtime::Device& device) {
    device.upload(to.data(), packed.data(), to.bytes(), stream.handle());
  });
}

void download(const Array& to, const Array& from, StreamState& stream) {
  if (!is_small(to)) {
    for_each_chunk(
        to, from, stream,
        [](const Lane& lane, const Array& host, const Array& pinned, const void* device) {
          lane.download(device, 0, host.bytes());
          copy_on_host(host, pinned);
        });
    return;
  }
  const Array packed = to.is_contiguous() ? to : Array::empty_on_host(to.shape(), to.dtype());
  stream.engine().wait([&](runtime::Device& device) {
    device.download(packed.data(), from.data(), to.bytes(), stream.handle());
  });
  if (!to.is_contiguous()) copy_on_host(to, packed);
}

}  // namespace kiln::detail
