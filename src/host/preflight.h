// Finds what would keep etcd from starting, before a member entry or a byte has changed. All of it throws BadInput.
#pragma once

#include "host/pod.h"

namespace entrypoint {

// Of --etcd or etcd.binary, else the stock image's, else from PATH.
Path find_etcd(const Settings& settings);

// That the certificates and the password can be read, and the data directory written. Quick enough for every start.
// A read-only file system passes: it is no fault of the settings, and may pass.
void check_files(const Pod& pod);

// That the certificates parse, and fit their keys.
void check_certificates(const Settings& settings);

}  // namespace entrypoint
