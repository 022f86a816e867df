// This process as its flags and settings describe it. Making one changes nothing, and throws BadInput.
#pragma once

#include "config/invocation.h"
#include "core/warnings.h"
#include "disk/data_directory.h"
#include "host/command_line.h"
#include "words/wording.h"

namespace entrypoint {

struct Pod {
  // One that may visit is a visitor with --endpoint, or on a host that is no member while the settings list members.
  // A visitor has no name and no disk, and sees what the endpoints lead to.
  Pod(Settings given, const Invocation& invocation, bool may_visit = false);
  Setup setup() const;
  Vitals vitals();  // never throws

  Settings settings;
  Identity identity;
  CommandLine command_line;
  DataDirectory volume;
  Shell shell;
};

}  // namespace entrypoint
