// The record of who last started etcd on a volume, as it is stored (docs/formats.md has the format).
#pragma once

#include "core/facts.h"
#include "os/files.h"

namespace entrypoint {

std::string encode_last_start(const LastStart& start);
std::optional<LastStart> parse_last_start(std::string_view text);

// For LastStart::binary. Throws if there is no such file.
std::string fingerprint_of(const Path& binary);

}  // namespace entrypoint
