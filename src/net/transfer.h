// One HTTP request as a libcurl handle, for Batch to run, or for a caller that streams a body.
#pragma once

#include <curl/curl.h>

#include <array>

#include "net/http.h"

namespace entrypoint {

class Transfer {
 public:
  // With `under_alias`, connects to the URL's host but expects the certificate to bear `request.tls.alias`.
  explicit Transfer(HttpRequest request, bool under_alias = false);
  Transfer(const Transfer&) = delete;

  CURL* handle() const { return handle_.get(); }
  const HttpRequest& request() const { return request_; }

  // Whether to try again under the alias, given libcurl's result. Nothing has been sent then.
  bool needs_alias(CURLcode result) const;
  HttpReply finish(CURLcode result);

 private:
  using List = std::unique_ptr<curl_slist, void (*)(curl_slist*)>;
  void set_protocol();
  void set_tls();
  void connect_under_alias();
  static std::size_t count_bytes(char* bytes, std::size_t size, std::size_t count, Transfer* transfer);
  static std::size_t take_body(char* bytes, std::size_t size, std::size_t count, Transfer* transfer);

  HttpRequest request_;
  bool under_alias_;
  HttpReply reply_;
  std::size_t received_ = 0;
  std::array<char, CURL_ERROR_SIZE> error_{};
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> handle_{curl_easy_init(), curl_easy_cleanup};
};

// For bodies of any size, so that there is no deadline but for a stall.
using Sink = std::function<void(std::string_view)>;

// `tune` sets further options on libcurl's handle. With a `sink`, the body of a success goes there as it comes, and
// what the sink throws is passed on. Trailers end up among the reply's headers.
HttpReply stream(const HttpRequest& request, const std::function<void(CURL*)>& tune, const Sink& sink);

}  // namespace entrypoint
