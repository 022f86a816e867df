#include "net/http.h"

#include <sys/eventfd.h>

#include <future>
#include <list>
#include <thread>

#include "net/transfer.h"
#include "os/files.h"

namespace entrypoint {

using Steady = std::chrono::steady_clock;

struct Batch::State {
  struct Sent {
    std::unique_ptr<Transfer> transfer;
    std::function<void(const HttpReply&)> then;
  };
  struct Resolving {
    std::future<Lookup> lookup;
    std::function<void(const Lookup&)> then;
  };

  Steady::time_point deadline;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{curl_multi_init(), curl_multi_cleanup};
  std::map<CURL*, Sent> sent;
  std::list<Resolving> resolving;
  // Shared with the resolver threads, which cannot be stopped and may outlive the batch.
  std::shared_ptr<Descriptor> doorbell = std::make_shared<Descriptor>(checked(::eventfd(0, EFD_CLOEXEC), "eventfd"));

  void start(Sent request) {
    CURL* handle = request.transfer->handle();
    sent.emplace(handle, std::move(request));
    curl_multi_add_handle(multi.get(), handle);
  }

  void deliver_replies() {
    int count = 0;
    curl_multi_perform(multi.get(), &count);
    while (const CURLMsg* message = curl_multi_info_read(multi.get(), &count)) {
      const CURLcode result = message->data.result;
      Sent request = std::move(sent.extract(message->easy_handle).mapped());
      curl_multi_remove_handle(multi.get(), request.transfer->handle());
      if (request.transfer->needs_alias(result)) {
        start({std::make_unique<Transfer>(request.transfer->request(), true), std::move(request.then)});
      } else {
        request.then(request.transfer->finish(result));
      }
    }
  }

  void deliver_lookups() {
    resolving.remove_if([](Resolving& entry) {
      if (entry.lookup.wait_for(0s) != std::future_status::ready) return false;
      entry.then(entry.lookup.get());
      return true;
    });
  }

  void sleep_until(Steady::time_point time) const {
    curl_waitfd bell{.fd = doorbell->get(), .events = CURL_WAIT_POLLIN};
    const auto timeout = std::chrono::ceil<Duration>(time - Steady::now()).count();
    curl_multi_poll(multi.get(), &bell, 1, std::max(0, static_cast<int>(timeout)), nullptr);
    eventfd_t rings = 0;
    if (bell.revents != 0) ::eventfd_read(bell.fd, &rings);
  }
};

std::string HttpReply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Batch::Batch(Duration deadline) : state_(std::make_unique<State>()) {
  state_->deadline = Steady::now() + deadline;
#if CURL_AT_LEAST_VERSION(8, 20, 0)  // which pools its resolver threads
  // Names that DNS does not answer must neither outlast the deadline, nor keep the others waiting for a thread.
  curl_multi_setopt(state_->multi.get(), CURLMOPT_QUICK_EXIT, 1L);
  curl_multi_setopt(state_->multi.get(), CURLMOPT_RESOLVE_THREADS_MAX, 1024L);
#endif
}

Batch::~Batch() {
  for (const auto& [handle, request] : state_->sent) curl_multi_remove_handle(state_->multi.get(), handle);
}

void Batch::send(HttpRequest request, std::function<void(const HttpReply&)> then) {
  state_->start({std::make_unique<Transfer>(std::move(request)), std::move(then)});
}

void Batch::resolve(Lookup (*ask)(const std::string&), const std::string& name,
                    std::function<void(const Lookup&)> then) {
  std::promise<Lookup> promise;
  state_->resolving.push_back({promise.get_future(), std::move(then)});
  std::thread([ask, name, promise = std::move(promise), doorbell = state_->doorbell]() mutable {
    promise.set_value(ask(name));
    ::eventfd_write(doorbell->get(), 1);
  }).detach();
}

void Batch::run(const std::function<bool()>& enough, Duration grace) {
  Steady::duration allowance = own_work_allowance;
  Steady::time_point end = state_->deadline;
  while (true) {
    const auto woken = Steady::now();
    state_->deliver_lookups();
    state_->deliver_replies();
    const auto now = Steady::now();
    const auto own_work = std::min(now - woken, allowance);
    allowance -= own_work;
    state_->deadline += own_work;
    end = enough && enough() ? std::min(end, now + grace) : state_->deadline;
    if (now >= end || (state_->sent.empty() && state_->resolving.empty())) return;
    state_->sleep_until(end);
  }
}

HttpReply fetch(HttpRequest request, Duration deadline) {
  HttpReply result = unanswered();
  Batch batch(deadline);
  batch.send(std::move(request), [&](const HttpReply& reply) { result = reply; });
  batch.run();
  return result;
}

}  // namespace entrypoint
