#include "sim/volume.h"

namespace sim {

void read_disk(const Volume& volume, Process& process) {
  entrypoint::Disk& disk = process.facts.disk;
  if (const Roster* lender = std::exchange(process.look.on_disk, nullptr)) lender->take_back(disk.database->members);
  disk = volume.disk;
  if (disk.last_start && (!disk.has_data() || disk.last_start->member_id != disk.member_id)) disk.last_start.reset();
  if (const Database& database = volume.database; database.applied >= 0) {
    process.look.on_disk = database.cluster->log[database.applied];
    disk.database = {.members = process.look.on_disk->lend_members(),
                     .cluster_version = database.version,
                     .applied = static_cast<unsigned>(database.applied + 1)};
  }
  if (disk.blank()) disk.remains = disk.database ? "a database" : volume.set_aside.empty() ? "" : "data set aside";
}

bool holds_any_data(const Volume& volume) {
  return !volume.disk.blank() || volume.database.applied >= 0 || !volume.set_aside.empty();
}

void spend_ticket(Volume& volume) {
  volume.disk.ticket.reset();
  if (volume.disk.request == entrypoint::Request::found_alone) volume.disk.request = entrypoint::Request::none;
}

void drop_request(Volume& volume) {
  volume.disk.request = entrypoint::Request::none;
  volume.disk.survivors.clear();
  volume.disk.recovery_failed = false;
}

void move_aside(Volume& volume) {
  if (volume.database.applied >= 0) volume.set_aside.push_back(volume.database);
  volume.database = {};
  if (volume.disk.blank()) {
    volume.disk.content = Content::nothing;
  } else {
    volume = {.set_aside = std::move(volume.set_aside)};
  }
}

void note_start(Pod& pod, Id member) {
  pod.volume.disk.last_start = {member, pod.member().name, pod.member().peer_url, pod.version};
}

}  // namespace sim
