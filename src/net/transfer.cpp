#include "net/transfer.h"

#include <fmt/format.h>

#include <cerrno>

#include "os/text.h"

namespace entrypoint {
namespace {

template <typename List>
void append(List& list, const std::string& text) {
  list.reset(curl_slist_append(list.release(), text.c_str()));
}

}  // namespace

Transfer::Transfer(HttpRequest request, bool under_alias) : request_(std::move(request)), under_alias_(under_alias) {
  if (!handle_) throw std::runtime_error("cannot start libcurl");
  curl_easy_setopt(handle(), CURLOPT_URL, request_.url.c_str());
  curl_easy_setopt(handle(), CURLOPT_CUSTOMREQUEST, request_.method.c_str());
  curl_easy_setopt(handle(), CURLOPT_PROXY, "");
  curl_easy_setopt(handle(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle(), CURLOPT_QUICK_EXIT, 1L);  // or a stuck resolver outlasts the deadline
  curl_easy_setopt(handle(), CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(handle(), CURLOPT_HEADERFUNCTION, count_bytes);
  curl_easy_setopt(handle(), CURLOPT_HEADERDATA, this);
  curl_easy_setopt(handle(), CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(handle(), CURLOPT_WRITEDATA, this);
  for (const std::string& header : request_.headers) append(headers_, header);
  curl_easy_setopt(handle(), CURLOPT_HTTPHEADER, headers_.get());
  if (!request_.body.empty()) {
    curl_easy_setopt(handle(), CURLOPT_POSTFIELDSIZE, static_cast<long>(request_.body.size()));
    curl_easy_setopt(handle(), CURLOPT_POSTFIELDS, request_.body.data());
  }
  if (!request_.user.empty()) {
    curl_easy_setopt(handle(), CURLOPT_USERNAME, request_.user.c_str());
    curl_easy_setopt(handle(), CURLOPT_PASSWORD, request_.password.c_str());
  }
  if (request_.family != Family::any) {
    curl_easy_setopt(handle(), CURLOPT_IPRESOLVE,
                     request_.family == Family::ipv4 ? CURL_IPRESOLVE_V4 : CURL_IPRESOLVE_V6);
  }
  set_protocol();
  set_tls();
  if (under_alias_) connect_under_alias();
}

void Transfer::set_protocol() {
  const bool tls = request_.url.starts_with("https://");
  long version = CURL_HTTP_VERSION_1_1;
  if (request_.protocol != Protocol::http1 && tls) {
    version = CURL_HTTP_VERSION_2TLS;
  } else if (request_.protocol == Protocol::http2) {
    version = CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE;
  } else if (request_.protocol == Protocol::beside_http2) {
    curl_easy_setopt(handle(), CURLOPT_FORBID_REUSE, 1L);  // or libcurl may send the next http2 request over HTTP/1
  }
  curl_easy_setopt(handle(), CURLOPT_HTTP_VERSION, version);
}

void Transfer::set_tls() {
  const Tls& tls = request_.tls;
  curl_easy_setopt(handle(), CURLOPT_SSL_VERIFYPEER, tls.verify == Tls::Verify::nothing ? 0L : 1L);
  curl_easy_setopt(handle(), CURLOPT_SSL_VERIFYHOST, tls.verify == Tls::Verify::issuer_and_name ? 2L : 0L);
  if (!tls.ca.empty()) {
    curl_easy_setopt(handle(), CURLOPT_CAINFO, tls.ca.c_str());
    curl_easy_setopt(handle(), CURLOPT_CAPATH, nullptr);
  }
  if (!tls.cert.empty()) {
    curl_easy_setopt(handle(), CURLOPT_SSLCERT, tls.cert.c_str());
    curl_easy_setopt(handle(), CURLOPT_SSLKEY, tls.key.c_str());
  }
}

void Transfer::connect_under_alias() {
  const std::string& url = request_.url;
  const std::size_t host = url.find("://") + 3;
  const std::size_t path = std::min(url.find('/', host), url.size());
  append(connect_to_, "::" + url.substr(host, path - host));
  curl_easy_setopt(handle(), CURLOPT_CONNECT_TO, connect_to_.get());
  curl_easy_setopt(handle(), CURLOPT_URL, (url.substr(0, host) + request_.tls.alias + url.substr(path)).c_str());
}

bool Transfer::needs_alias(CURLcode result) const {
  return result == CURLE_PEER_FAILED_VERIFICATION && !under_alias_ && !request_.tls.alias.empty();
}

HttpReply Transfer::finish(CURLcode result) {
  if (result == CURLE_OK) {
    curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &reply_.status);
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(handle(), CURLH_HEADER | CURLH_TRAILER, -1, header)) != nullptr;) {
      reply_.headers[lower_case(header->name)] = header->value;
    }
    return std::move(reply_);
  }
  if (received_ > reply_limit)
    return {{Cause::no_answer, fmt::format("the reply is larger than the limit of {} bytes", reply_limit)}};
  if (result == CURLE_COULDNT_RESOLVE_HOST) return {{Cause::unresolved, "the name does not resolve"}};
  if (result == CURLE_COULDNT_CONNECT) {  // libcurl's own text for it holds a duration
    long number = 0;
    curl_easy_getinfo(handle(), CURLINFO_OS_ERRNO, &number);
    return {{number == ECONNREFUSED ? Cause::refused : Cause::no_answer,
             std::generic_category().message(static_cast<int>(number))}};
  }
  const bool detailed = error_.front() != '\0' && result != CURLE_OPERATION_TIMEDOUT;
  return {{Cause::no_answer, detailed ? error_.data() : curl_easy_strerror(result)}};
}

std::size_t Transfer::count_bytes(char* /*bytes*/, std::size_t /*size*/, std::size_t count, Transfer* transfer) {
  return (transfer->received_ += count) > reply_limit ? 0 : count;
}

std::size_t Transfer::take_body(char* bytes, std::size_t size, std::size_t count, Transfer* transfer) {
  transfer->reply_.body.append(bytes, count);
  return count_bytes(bytes, size, count, transfer);
}

}  // namespace entrypoint
