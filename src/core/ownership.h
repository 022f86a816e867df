// Whose data a disk holds. Volumes get copied, swapped and restored elsewhere, and two processes under one member ID
// vote twice: each half of a partition can then acknowledge writes.
#pragma once

#include "core/cluster.h"

namespace entrypoint {

// By the disk alone: who last started on it, or else whom its database lists under its member ID.
enum class Owner {
  us,
  us_elsewhere,  // under our name, with another peer URL
  another,       // another wanted member, or another pod of this StatefulSet
  stranger,      // nobody whom the settings know
};
Owner owner_of(const Facts& facts);
inline bool has_own_data(const Facts& facts) { return facts.disk.has_data() && owner_of(facts) <= Owner::us_elsewhere; }

// Whether there is a doubt that only a full survey can settle: the data is not plainly ours at this peer URL.
bool is_out_of_place(const Facts& facts);
// Another etcd that runs under the member ID on our disk, or null.
const Peer* duplicate_of_us(const Facts& facts);
// Nothing if this pod may start etcd on its data. Otherwise a wait, or the setting aside of a copy.
std::optional<Step> check_ownership(const Facts& facts);

// Whether every address in our data's member list is obsolete, so that its members can never find each other.
bool has_lost_all_addresses(const Facts& facts);
// A cluster that is recovered from such data gets an ID that ends as the old one does, which tells the other members
// that the operator has given up their data in its favour.
constexpr bool is_successor(Id cluster, Id old) { return cluster != old && ((cluster ^ old) & 0xffffU) == 0; }

}  // namespace entrypoint
