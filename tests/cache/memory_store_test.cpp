#include "cache/memory_store.hpp"

#include <atomic>
#include <latch>
#include <thread>

#include "tests/cache/fixture.hpp"

namespace kiln::test {
namespace {

struct Store : cache::MemoryStore<std::string> {
  explicit Store(std::size_t max_size = 1 << 20)
      : MemoryStore(max_size, [](const std::string& value) { return value.size(); }) {}

  bool had(int number) {
    bool found = true;
    find_or_make(key_of(number), [&] {
      found = false;
      return value_of(number);
    });
    return found;
  }
};

void on_threads(int count, const std::function<void(int)>& body) {
  std::vector<std::jthread> threads(count);
  for (int index = 0; index < count; ++index) threads[index] = std::jthread(body, index);
}

TEST_CASE("threads that want one key make it once") {
  Store store;
  std::atomic<int> made = 0;
  std::atomic<int> right = 0;
  std::latch arrived(8);
  on_threads(8, [&](int) {
    arrived.count_down();
    const auto value = store.find_or_make(key_of(1), [&] {
      arrived.wait();
      ++made;
      return value_of(1);
    });
    right += *value == value_of(1) ? 1 : 0;
  });
  CHECK(made == 1);
  CHECK(right == 8);
}

TEST_CASE("threads make different keys at the same time, through both stores") {
  const TemporaryFolder folder;
  const Client client(folder.path());
  Store store;
  std::latch all_making(4);
  on_threads(4, [&](int number) {
    const auto make = [&] {
      all_making.arrive_and_wait();
      return value_of(number);
    };
    store.find_or_make(key_of(number), [&] {
      return client.store.find_or_make(key_of(number), {"compiler", "label", make});
    });
  });
  for (int number = 0; number < 4; ++number) CHECK(store.had(number));
}

TEST_CASE("a failure is not remembered") {
  Store store;
  check_fails(ErrorKind::compile, {"refused"}, [&] {
    store.find_or_make(key_of(1),
                       []() -> std::string { throw Error(ErrorKind::compile, "refused"); });
  });
  CHECK(!store.had(1));
  CHECK(store.had(1));
}

TEST_CASE("the memory store evicts the least recently used") {
  Store store(7000);
  store.had(1);
  store.had(2);
  CHECK(store.had(1));
  store.had(3);
  CHECK(store.had(1));
  CHECK(!store.had(2));
}

TEST_CASE("a value larger than the store is still returned") {
  Store store(10);
  CHECK(*store.find_or_make(key_of(1), [] { return value_of(1); }) == value_of(1));
  CHECK(!store.had(1));
}

}  // namespace
}  // namespace kiln::test
