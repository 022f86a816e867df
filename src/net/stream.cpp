#include "net/transfer.h"

namespace entrypoint {
namespace {

constexpr long buffer_size = 256 << 10;

struct Receiver {
  CURL* handle;
  const Sink& sink;
  std::string refusal;
  std::exception_ptr error;  // must not pass through libcurl
};

std::size_t receive(char* bytes, std::size_t /*size*/, std::size_t count, Receiver* receiver) {
  long status = 0;
  curl_easy_getinfo(receiver->handle, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 != 2) return receiver->refusal.append(bytes, count).size() > small_file_limit ? 0 : count;
  try {
    receiver->sink({bytes, count});
    return count;
  } catch (...) {
    receiver->error = std::current_exception();
    return 0;
  }
}

}  // namespace

HttpReply stream(const HttpRequest& request, const std::function<void(CURL*)>& tune, const Sink& sink) {
  for (bool under_alias = false;; under_alias = true) {
    Transfer transfer(request, under_alias);
    CURL* handle = transfer.handle();
    Receiver receiver{handle, sink};
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_deadline / 1s);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, stall_deadline / 1s);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, buffer_size);
    if (sink) {
      curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
      curl_easy_setopt(handle, CURLOPT_WRITEDATA, &receiver);
    }
    tune(handle);
    const CURLcode result = curl_easy_perform(handle);
    if (receiver.error) std::rethrow_exception(receiver.error);
    if (transfer.needs_alias(result)) continue;
    HttpReply reply = transfer.finish(result);
    reply.body += receiver.refusal;
    return reply;
  }
}

}  // namespace entrypoint
