// Switches etcd's own authentication on. Both functions throw without a clear answer.
#pragma once

#include "etcd/api.h"

namespace entrypoint {

bool auth_is_on(Api& api, const Contact& contact);

// Gives the root user this password and the root role first. May be repeated after any failure.
void switch_auth_on(Api& api, const Contact& contact, const std::string& password);

}  // namespace entrypoint
