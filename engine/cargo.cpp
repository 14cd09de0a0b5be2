#include "engine/cargo.hpp"

#include "engine/host_copy.hpp"

namespace kiln::detail {

bool is_same_view(const Array& a, const Array& b) {
  return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape() &&
         a.strides() == b.strides();
}

void Cargo::add(int parameter, const Array& host, bool is_read, bool is_written) {
  auto item =
      std::ranges::find_if(items_, [&](const Item& each) { return is_same_view(each.host, host); });
  if (item == items_.end()) item = items_.insert(item, {host});
  item->parameters.push_back(parameter);
  item->is_read |= is_read;
  item->is_written |= is_written;
  std::ranges::stable_sort(items_, {},
                           [](const Item& each) { return each.is_written - each.is_read; });
}

std::int64_t Cargo::Item::bytes(const Dims& extents) const {
  std::int64_t bytes = size_of(host.dtype());
  for (int axis = 0; axis < extents.size(); ++axis) {
    bytes *= std::min(extents[axis], host.shape()[axis]);
  }
  return static_cast<std::int64_t>(runtime::padded_size(bytes));
}

std::int64_t Cargo::bytes(const Dims& extents) const {
  std::int64_t bytes = 0;
  for (const Item& item : items_) bytes += item.bytes(extents);
  return bytes;
}

void Cargo::carry(const Lane& lane, const Array& device, const Box& box, const Dims& order,
                  std::vector<Argument> arguments,
                  const std::function<void(std::span<const Argument>)>& work) const {
  struct Places {
    Array host;
    Array pinned;
    Array device;
  };
  std::vector<Places> places;
  places.reserve(items_.size());  // The arguments point into it.
  auto* const device_bytes = static_cast<std::byte*>(device.data());
  std::int64_t end = 0;
  std::int64_t read_end = 0;
  std::int64_t written_begin = 0;
  for (const Item& item : items_) {
    const Array host = part_of(item.host, box);
    places.push_back({host, packed_like(host, order, host, lane.pinned + end),
                      packed_like(host, order, device, device_bytes + end)});
    for (const int parameter : item.parameters) arguments[parameter] = places.back().device;
    end += item.bytes(box.extents);
    if (!item.is_written) written_begin = end;
    if (!item.is_read) continue;
    read_end = end;
    copy_on_host(places.back().pinned, host);
  }

  lane.upload(device_bytes, 0, read_end);
  work(arguments);
  lane.download(device_bytes + written_begin, written_begin, end - written_begin);
  for (std::size_t at = 0; at < items_.size(); ++at) {
    if (items_[at].is_written) copy_on_host(places[at].host, places[at].pinned);
  }
}

}  // namespace kiln::detail
