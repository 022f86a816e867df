#include <catch2/catch.hpp>

#include "store/store.h"

namespace entrypoint {
namespace {

using Labels = std::vector<Label>;

Label at(int second, std::uint64_t revision, Id cluster_id = 0xA) {
  return {Time(std::chrono::seconds(second)), cluster_id, revision};
}

StoredFile file_of(const Label& label) { return {label.name(), 4128}; }

TEST_CASE("a snapshot's name is a stored format") {
  const Label label{Time(Duration(1769860800007)), 0xfedcba9876543210, 1'000'000'042};
  CHECK(label.name() == "etcd-20260131T120000.007Z-fedcba9876543210-r1000000042.db");
  CHECK(parse_label(label.name()) == label);
  CHECK(at(9, 900, 0xF).name() < at(10, 1, 0x1).name());
}

TEST_CASE("a name that only resembles ours is somebody else's") {
  const std::string name = GENERATE(
      "", "etcd-", "etcd-20260131T120000.007Z-a-r1.db.gz", ".etcd-20260131T120000.007Z-a-r1.db.partial",
      "etcd-20260131T120000.007Z-a-r1", "etcd-20260131T120000Z-a-r1.db", "etcd-20260231T120000.007Z-a-r1.db",
      "etcd-20260131T120000.007Z-A-r1.db", "etcd-20260131T120000.007Z-a-r01.db", "etcd-20260131T120000.007Z-a-r-1.db",
      "etcd-20260131T120000.007Z-a-r99999999999999999999999.db", "etcd-00000101T000000.001Z-a-r1.db");
  CHECK_FALSE(parse_label(name));
}

TEST_CASE("pruning keeps the newest, the saved one among them") {
  const Labels earlier{at(1, 10), at(2, 10), at(3, 30)};
  CHECK(to_prune(earlier, at(4, 30), 1) == earlier);
  CHECK(to_prune(earlier, at(4, 30), 3) == Labels{at(1, 10)});
  CHECK(to_prune(earlier, at(4, 30), 4).empty());
  CHECK(to_prune(earlier, at(4, 30), 9).empty());
  CHECK(to_prune({}, at(4, 30), 1).empty());
}

TEST_CASE("another cluster's snapshots are neither pruned nor counted") {
  CHECK(to_prune({at(1, 5), at(2, 5, 0xB), at(3, 99, 0xB), at(4, 6)}, at(5, 7), 2) == Labels{at(1, 5)});
}

TEST_CASE("a cluster founded again under its old ID never prunes its predecessor") {
  const std::size_t keep = GENERATE(1U, 3U);
  Labels store{at(1, 9), at(2, 10)};
  for (int second = 3; second < 30; ++second) {
    const Label saved = at(second, static_cast<std::uint64_t>(second - 2));
    for (const Label& label : to_prune(store, saved, keep)) std::erase(store, label);
    store.push_back(saved);
  }
  CHECK(Labels(store.begin(), store.begin() + 3) == Labels{at(1, 9), at(2, 10), at(3, 1)});
  CHECK(store.size() == 3 + keep);
}

TEST_CASE("a restore tries the newest first") {
  using Files = std::vector<StoredFile>;
  const StoredFile old = file_of(at(1, 50)), newer = file_of(at(2, 7, 0xB)), unwritten = file_of(at(3, 1, 0xC));
  const StoredFile foreign{"snapshot.db", 4128};
  CHECK(to_restore({old, foreign, unwritten, newer}) == Files{newer, old});
  CHECK(to_restore({unwritten}) == Files{unwritten});
  CHECK(to_restore({{".hidden", 9}, {"marker", 0}}).empty());
  CHECK_THROWS_WITH(to_restore({foreign}), Catch::Contains("snapshot.db"));
  CHECK_THROWS(to_restore({foreign, unwritten}));
}

}  // namespace
}  // namespace entrypoint
