// Finds what would keep etcd from starting, before a seat or a byte has changed. All of it throws BadInput.
#pragma once

#include "pod/pod.h"

namespace entrypoint {

// Of --etcd or etcd.binary, else the stock image's, else from PATH.
Path find_etcd(const Settings& settings);

// That the certificates and the password can be read, and the data directory written. Quick enough for every start.
void check_files(const Pod& pod);

// That the certificates parse, and fit their keys.
void check_certificates(const Settings& settings);

// The certificates, if TLS is on, and that etcd takes its arguments. Returns etcd's version, if it tells.
Version check_etcd(const Pod& pod, const Path& etcd);

}  // namespace entrypoint
