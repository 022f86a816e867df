// What we read from etcd's database and whole WAL, and the one thing that we add to a WAL. Real etcd wrote the samples.

#include <catch2/catch.hpp>
#include <fstream>

#include "disk/wal.h"
#include "fuzz/database.h"
#include "os/process.h"
#include "os/text.h"

namespace entrypoint {
namespace {

// Of a sole member on etcd 3.5, stopped after one write.
const Path sample_database = "tests/fuzz/corpus/database/one-key-3.5";
const Path sample_wal = "tests/fuzz/corpus/wal/one-key-3.5";

struct SampleVolume {
  SampleVolume() {
    make_directories(wal_dir);
    std::filesystem::copy(sample_wal, first_file);
    std::ifstream file(first_file, std::ios::binary);
    disk = read_wal_head(file, true);
    disk.database = read_database(sample_database);
  }
  SampleVolume(const SampleVolume&) = delete;
  SampleVolume& operator=(const SampleVolume&) = delete;
  ~SampleVolume() {
    std::error_code ignored;
    std::filesystem::remove_all(wal_dir, ignored);
  }

  Log read_log() const { return DataDirectory(wal_dir, wal_dir).read_log(disk); }
  void note_snapshot() const { DataDirectory(wal_dir, wal_dir).note_snapshot(disk); }

  Path wal_dir = std::filesystem::temp_directory_path() / ("wal-" + random_word());
  Path first_file = wal_dir / "0000000000000000-0000000000000000.wal";
  Disk disk;
};

TEST_CASE("a database tells its members, its cluster's version and how far it goes") {
  const Database database = read_database(sample_database).value();
  REQUIRE(database.members.size() == 1);
  CHECK(database.members[0].name == "a");
  CHECK(database.members[0].id == SampleVolume().disk.member_id);
  CHECK(database.cluster_version == Version{3, 5, 0});
  CHECK(database.applied == 5);
  CHECK(database.has_keys);
}

TEST_CASE("a database that is cut short or overwritten still counts as data") {
  std::string bytes = read_file(sample_database, 1 << 20);
  CHECK_FALSE(holds_data(fuzz::FileOf("").path));
  bytes.replace(0, 8192, 8192, 'x');
  CHECK_FALSE(read_database(fuzz::FileOf(bytes).path));
  CHECK(holds_data(fuzz::FileOf(bytes).path));
}

TEST_CASE("a snapshot noted in the WAL covers the entries of 3.5, and changes no byte") {
  const SampleVolume volume;
  const Log before = volume.read_log();
  CHECK(before.last_v2_entry == 4);
  CHECK_FALSE(before.ran_on_3_6);

  volume.note_snapshot();

  const Log after = volume.read_log();
  CHECK(after.last_v2_entry == 0);
  CHECK(after.committed == 5);
  CHECK(after.can_take_snapshot);
  CHECK(wal_files(volume.wal_dir).back().filename() == "0000000000000001-0000000000000006.wal");
  CHECK(read_file(volume.first_file, 1 << 20) == read_file(sample_wal, 1 << 20));
}

TEST_CASE("a copy's last entries are marked as committed, also before a torn record, but not past damage") {
  const SampleVolume volume;
  std::string bytes;
  std::uint64_t crc = 0;
  std::ifstream sample(sample_wal, std::ios::binary);
  while (const auto record = read_record(sample)) {
    bytes += encode_record(static_cast<WalRecord::Type>(record->type), record->data, crc);
  }
  bytes += encode_record(WalRecord::entry, "\x10\x02\x18\x06", crc);  // term 2, index 6
  std::uint64_t expected = 6;
  SECTION("a clean end") {}
  SECTION("a torn record") { bytes += encode_record(WalRecord::entry, std::string(100, 'x'), crc).substr(0, 50); }
  SECTION("damage") {
    bytes += std::string("\x08\0\0\0\0\0\0\0", 8) + std::string(100, 'x');
    expected = 5;
  }
  write_durably(volume.first_file, bytes + std::string(1000, '\0'));

  CHECK(commit_whole_log(volume.wal_dir, volume.disk) == expected);

  const Log log = volume.read_log();
  CHECK(log.committed == expected);
  CHECK(log.is_damaged == (expected == 5));
  CHECK(log.end == (log.is_damaged ? LogEnd{} : LogEnd{2, 6}));
}

TEST_CASE("nothing is added to a WAL with a changed byte, or without the database's last entry") {
  SampleVolume volume;
  SECTION("a changed byte") {
    std::string bytes = read_file(sample_wal, 1 << 20);
    bytes[bytes.find("the-value")] ^= 1;
    write_durably(volume.first_file, bytes);
  }
  SECTION("a database that is ahead") { volume.disk.database.value().applied = 6; }
  CHECK_FALSE(volume.read_log().can_take_snapshot);
  CHECK_THROWS(volume.note_snapshot());
  CHECK(wal_files(volume.wal_dir).size() == 1);
}

}  // namespace
}  // namespace entrypoint
