#include <sys/resource.h>

#include <thread>

#include "tests/cache/fixture.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using cache::Folder;

constexpr std::uint64_t block = 4096;

fs::path entry_path(const TemporaryFolder& folder, int number) {
  return Folder(folder.path()).entry_path(key_of(number), "compiler 1");
}

std::uint64_t size_on_disk(const TemporaryFolder& folder) {
  std::uint64_t size = 0;
  for (const auto& file : Folder(folder.path()).scan()) size += file.size;
  return size;
}

void age(const fs::path& path, std::chrono::minutes by) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - by);
}

/// Makes this process's writes fail beyond `bytes`, as on a full disk.
void limit_file_size(rlim_t bytes, void (*on_reaching_it)(int)) {
  std::signal(SIGXFSZ, on_reaching_it);
  const rlimit limit{bytes, bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

/// Whether two values come out right, at the price of making both and of one warning.
bool works_uncached(const fs::path& folder, std::string_view warning) {
  Client client(folder);
  return client.gets(1) && client.gets(2) && client.made == 2 && client.warnings.size() == 1 &&
         contains(client.warnings[0], warning);
}

/// A process that stops while it holds the lock of key 1.
Child stuck_maker(const TemporaryFolder& folder) {
  Child child([&] { return Client(folder.path()).gets(1, [] { raise(SIGSTOP); }); });
  child.wait_until_stopped();
  return child;
}

TEST_CASE("an entry serves its own compiler, and a host that has none") {
  const TemporaryFolder folder;
  Client client(folder.path() / "new/cache");
  for (const char* compiler : {"compiler 1", "compiler 2", "compiler 1", "compiler 2"}) {
    client.compiler = compiler;
    CHECK(client.gets(1));
  }
  CHECK(client.store.find(key_of(1), std::nullopt) == value_of(1));
  CHECK(!client.store.find(key_of(2), std::nullopt));
  CHECK(client.made == 2);
  CHECK(client.warnings.empty());
  CHECK(fs::status(folder.path() / "new/cache").permissions() == fs::perms::owner_all);
}

TEST_CASE("killing the process that is making a value holds up nobody") {
  const TemporaryFolder folder;
  Child maker = stuck_maker(folder);
  Child waiter([&] { return Client(folder.path(), 1 << 30, 24h).gets(1) ? 0 : 1; });
  CHECK(Client(folder.path(), 1 << 30, 24h).gets(2));
  maker.kill();
  CHECK(waiter.wait() == 0);
}

TEST_CASE("a lock whose holder is stuck is given up on") {
  const TemporaryFolder folder;
  const Child maker = stuck_maker(folder);
  Client client(folder.path(), 1 << 30, 20ms);
  CHECK(client.gets(1));
  CHECK(client.gets(1));
  CHECK(client.made == 1);
}

TEST_CASE("kill -9 during a write leaves no entry, and its temporary is swept later") {
  const TemporaryFolder folder;
  Child writer([&] {
    limit_file_size(1000, [](int) { raise(SIGKILL); });
    return Client(folder.path()).gets(1);
  });
  REQUIRE(writer.wait() == -SIGKILL);
  const auto left = Folder(folder.path()).scan();
  REQUIRE(left.size() == 1);
  CHECK(left[0].is_temporary);

  Client client(folder.path());
  CHECK(client.gets(1));
  CHECK(client.made == 1);
  CHECK(client.warnings.empty());
  CHECK(Folder(folder.path()).prune(1 << 30).files == 0);
  age(left[0].path, 60min);
  CHECK(Folder(folder.path()).prune(1 << 30).files == 1);
  CHECK(fs::exists(entry_path(folder, 1)));
}

TEST_CASE("a full disk costs one warning and leaves nothing behind") {
  const TemporaryFolder folder;
  Child child([&] {
    limit_file_size(1000, SIG_IGN);
    return works_uncached(folder.path(), "cannot write") ? 0 : 1;
  });
  CHECK(child.wait() == 0);
  CHECK(size_on_disk(folder) == 0);
}

TEST_CASE("a read-only or missing home costs one warning") {
  CHECK(works_uncached("", "no home"));

  const TemporaryFolder home;
  REQUIRE(chmod(home.path().c_str(), 0555) == 0);
  Child child([&] {
    constexpr uid_t nobody = 65534;  // Permissions do not bind root.
    if (geteuid() == 0 && seteuid(nobody) != 0) return 2;
    return works_uncached(home.path() / ".cache/kiln", "Permission denied") ? 0 : 1;
  });
  CHECK(child.wait() == 0);
}

TEST_CASE("a folder deleted in mid-run is made again") {
  const TemporaryFolder folder;
  Client client(folder.path());
  const auto delete_folder = [&] {
    CHECK(Child([&] { return fs::remove_all(folder.path()) > 0 ? 0 : 1; }).wait() == 0);
  };
  CHECK(client.gets(1));
  delete_folder();
  CHECK(client.gets(1, delete_folder));
  CHECK(client.gets(1));
  CHECK(client.made == 2);
  CHECK(client.warnings.empty());
}

TEST_CASE("what is not a regular file in an entry's place is a miss") {
  const TemporaryFolder folder;
  fs::create_directories(entry_path(folder, 1));
  fs::create_directories(entry_path(folder, 2).parent_path());
  REQUIRE(mkfifo(entry_path(folder, 2).c_str(), 0600) == 0);
  CHECK(works_uncached(folder.path(), "not a cache entry"));
}

TEST_CASE("an entry that other users can write is not loaded") {
  const TemporaryFolder folder;
  CHECK(Client(folder.path()).gets(1));
  fs::permissions(entry_path(folder, 1), fs::perms::others_write, fs::perm_options::add);
  CHECK(works_uncached(folder.path(), "other users can write"));
}

TEST_CASE("eviction takes the least recently used") {
  const TemporaryFolder folder;
  Client client(folder.path(), 10 * block);
  for (int number = 0; number < 10; ++number) {
    client.gets(number);
    age(entry_path(folder, number), 100min - number * 1min);
  }
  client.gets(0);
  client.gets(10);
  for (int number = 0; number <= 10; ++number) {
    CHECK(fs::exists(entry_path(folder, number)) == (number != 1 && number != 2));
  }
}

TEST_CASE("the cap holds if the count of blocks is lost, and for an entry larger than it") {
  const TemporaryFolder folder;
  Client client(folder.path(), 10 * block);
  for (int number = 0; number < 20; ++number) {
    client.gets(number);
    if (number % 5 == 0) REQUIRE(fs::remove(folder.path() / "kiln.usage"));
    CHECK(size_on_disk(folder) <= 10 * block);
  }
  CHECK(Client(folder.path(), 100).gets(20));
  CHECK(!fs::exists(entry_path(folder, 20)));
}

TEST_CASE("the cap holds while processes read and write") {
  const TemporaryFolder folder;
  constexpr std::uint64_t cap = 20 * block;
  std::vector<Child> children;
  children.reserve(6);
  for (int child = 0; child < 6; ++child) {
    children.emplace_back([&] {
      Client client(folder.path(), cap);
      for (int step = 0; step < 200; ++step) {
        if (!client.gets(step % 5) || !client.gets(100 * child + step)) return 1;
      }
      return client.warnings.empty() ? 0 : 2;
    });
  }
  for (Child& child : children) CHECK(child.wait() == 0);
  CHECK(size_on_disk(folder) <= cap);
  CHECK(size_on_disk(folder) > 0);
}

}  // namespace
}  // namespace kiln::test
