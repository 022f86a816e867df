// One HTTP request whose bodies may be of any size, so that it has no deadline but for a stall.
#pragma once

#include <curl/curl.h>

#include "net/http.h"

namespace entrypoint {

using Sink = std::function<void(std::string_view)>;

// `tune` sets further options on libcurl's handle. With a `sink`, the body of a success goes there as it comes, and
// what the sink throws is passed on. Trailers end up among the reply's headers.
HttpReply stream(const HttpRequest& request, const std::function<void(CURL*)>& tune, const Sink& sink);

}  // namespace entrypoint
