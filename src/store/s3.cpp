// A store in an S3 bucket. A draft is a multipart upload, so it needs neither a disk nor its size in advance.

#include <fcntl.h>
#include <openssl/evp.h>
#include <spdlog/spdlog.h>

#include <future>
#include <thread>

#include "net/stream.h"
#include "os/process.h"
#include "os/text.h"
#include "store/aws.h"
#include "store/catalog.h"

namespace entrypoint {
namespace {

using namespace std::chrono_literals;

// Two parts are in memory at a time. S3 takes 10,000, which makes 58 GiB.
constexpr std::size_t part_size = 6 << 20;
constexpr int attempts = 4;
constexpr auto abandoned_after = 6h;

// The server checks this, and it is what buckets with Object Lock demand.
std::string content_md5(std::string_view body) {
  std::array<unsigned char, 16> sum{};
  std::array<unsigned char, 25> text{};
  EVP_Digest(body.data(), body.size(), sum.data(), nullptr, EVP_md5(), nullptr);
  EVP_EncodeBlock(text.data(), sum.data(), sum.size());
  return {text.begin(), text.end() - 1};
}

struct S3Request {
  std::string method;
  std::string key;
  std::string query;  // encoded, and sorted by name as signatures want it
  std::string_view body;
  Sink sink;  // with one, a request is not repeated
};

// For one thread at a time.
class Bucket {
 public:
  explicit Bucket(const std::string& name) : url_(aws_.bucket_url(name)) {
    curl_share_setopt(connections_.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  }

  // Tries again after what may be a passing fault. Throws unless it succeeds.
  HttpReply call(const S3Request& request) const {
    for (int attempt = 1;; ++attempt) {
      HttpReply reply = send(request);
      const std::string code = xml_text(reply.body, "Code");  // an upload's completion can fail under status 200
      if (reply.ok() && code.empty()) return reply;
      const bool lasting = reply.status >= 300 && reply.status < 500 && reply.status != 429 && code != "RequestTimeout";
      if (lasting || request.sink || attempt == attempts) {
        const std::string refusal = code.empty() ? fmt::format("HTTP status {}", reply.status)
                                                 : printable(code + ": " + xml_text(reply.body, "Message"));
        throw std::runtime_error(
            fmt::format("{} {}/{}: {}", request.method, url_, request.key, reply.status == 0 ? reply.error : refusal));
      }
      std::this_thread::sleep_for(100ms * attempt * attempt * attempt);
    }
  }

 private:
  HttpReply send(const S3Request& request) const {
    HttpRequest http{.method = request.method,
                     .url = fmt::format("{}/{}{}{}", url_, url_encoded(request.key, "/"),
                                        request.query.empty() ? "" : "?", request.query),
                     .tls = {.ca = aws_.ca_bundle},
                     .user = aws_.key_id,
                     .password = aws_.secret};
    const bool has_body = request.method == "PUT" || request.method == "POST";
    if (has_body) {
      http.headers = {"Content-Type: application/octet-stream", "Content-MD5: " + content_md5(request.body)};
    }
    http.headers.emplace_back("x-amz-content-sha256: UNSIGNED-PAYLOAD");
    if (!aws_.session_token.empty()) http.headers.push_back("x-amz-security-token: " + aws_.session_token);
    const auto tune = [&](CURL* handle) {
      curl_easy_setopt(handle, CURLOPT_AWS_SIGV4, ("aws:amz:" + aws_.region + ":s3").c_str());
      curl_easy_setopt(handle, CURLOPT_SHARE, connections_.get());
      curl_easy_setopt(handle, CURLOPT_PROXY, nullptr);  // unlike the cluster, a store may lie behind https_proxy
      if (!has_body) return;
      curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
      curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    };
    return stream(http, tune, request.sink);
  }

  AwsSettings aws_ = read_aws_settings(environment_variable);
  std::string url_;
  std::unique_ptr<CURLSH, CURLSHcode (*)(CURLSH*)> connections_{curl_share_init(), curl_share_cleanup};
};

class Upload : public Draft {
 public:
  Upload(const Bucket& bucket, std::string key) : bucket_(bucket), key_(std::move(key)) {
    id_query_ = "uploadId=" + url_encoded(xml_text(bucket_.call({"POST", key_, "uploads="}).body, "UploadId"));
    filling_.reserve(part_size);
    sending_.reserve(part_size);
  }

  ~Upload() override {
    if (sent_.valid()) sent_.wait();
    try {
      if (!published_) bucket_.call({"DELETE", key_, id_query_});
    } catch (const std::runtime_error& error) {
      spdlog::warn("an unfinished upload is left: {}", error.what());
    }
  }

  void append(std::string_view bytes) override {
    if (filling_.size() + bytes.size() > part_size) send_part();
    filling_ += bytes;
  }

  void publish() override {
    send_part();
    sent_.get();
    const std::string list = "<CompleteMultipartUpload>" + parts_ + "</CompleteMultipartUpload>";
    bucket_.call({"POST", key_, id_query_, list});
    published_ = true;
  }

 private:
  // In the background, while the next part fills.
  void send_part() {
    if (sent_.valid()) sent_.get();
    std::swap(filling_, sending_);
    filling_.clear();
    sent_ = std::async(std::launch::async, [this, number = ++count_] {
      const HttpReply reply = bucket_.call({"PUT", key_, fmt::format("partNumber={}&{}", number, id_query_), sending_});
      parts_ += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, reply.header("etag"));
    });
  }

  const Bucket& bucket_;
  std::string key_, id_query_;
  std::string filling_, sending_;
  int count_ = 0;
  std::string parts_;  // those that have arrived, as XML
  std::future<void> sent_;
  bool published_ = false;
};

class S3Store : public Store {
 public:
  explicit S3Store(const S3Location& location) : bucket_(location.bucket), key_(location.key) {}

  std::vector<StoredFile> list() override { return list_from(prefix()); }

  std::optional<StoredFile> as_file() override {
    // Under the prefix first, since a policy may allow no other listing.
    if (key_.empty() || !list().empty()) return std::nullopt;
    for (const StoredFile& file : list_from(key_)) {
      if (file.name.empty() && file.size > 0) return file;
    }
    return std::nullopt;
  }

  std::unique_ptr<Draft> draft(const std::string& name) override {
    abort_abandoned_uploads();
    return std::make_unique<Upload>(bucket_, key_of(name));
  }

  void remove(const std::string& name) override { bucket_.call({"DELETE", key_of(name)}); }

  Path fetch(const std::string& name, const Path& copy) override {
    const Descriptor file = open_file(copy, O_WRONLY | O_CREAT | O_TRUNC);
    bucket_.call({.method = "GET", .key = key_of(name), .sink = [&](auto bytes) { write_all(file, bytes, copy); }});
    return copy;
  }

 private:
  std::string prefix() const { return key_.empty() ? "" : key_ + "/"; }
  std::string key_of(const std::string& name) const { return name.empty() ? key_ : prefix() + name; }

  // The names are what follows `start` in the keys. Anything but a listing must not pass for an empty one.
  std::vector<StoredFile> list_from(const std::string& start) const {
    const std::string query = "delimiter=%2F&list-type=2&prefix=" + url_encoded(start);
    std::vector<StoredFile> files;
    for (std::string resume;;) {
      const std::string page = bucket_.call({"GET", "", resume + query}).body;
      const std::string truncated = xml_text(page, "IsTruncated");
      const std::string next = "continuation-token=" + url_encoded(xml_text(page, "NextContinuationToken")) + "&";
      bool sound = page.find("</ListBucketResult>") != std::string::npos &&
                   (truncated == "false" || (truncated == "true" && next != resume));
      for (const std::string_view entry : xml_elements(page, "Contents")) {
        const std::string key = xml_text(entry, "Key");
        if (sound = sound && key.starts_with(start); !sound) break;
        files.push_back({key.substr(start.size()), std::strtoull(xml_text(entry, "Size").c_str(), nullptr, 10),
                         xml_text(entry, "ETag")});
      }
      if (!sound) throw std::runtime_error("the answer is no listing of a bucket; check AWS_ENDPOINT_URL");
      if (truncated == "false") return files;
      resume = next;
    }
  }

  // Their parts are invisible, but are paid for. Only its age tells that an upload's writer is dead.
  void abort_abandoned_uploads() const try {
    const std::string page = bucket_.call({"GET", "", "prefix=" + url_encoded(prefix()) + "&uploads="}).body;
    for (const std::string_view upload : xml_elements(page, "Upload")) {
      const std::string key = xml_text(upload, "Key");
      const auto label = key.starts_with(prefix()) ? parse_label(key.substr(prefix().size())) : std::nullopt;
      if (label && label->time + abandoned_after < std::chrono::time_point_cast<Duration>(Time::clock::now()))
        bucket_.call({"DELETE", key, "uploadId=" + url_encoded(xml_text(upload, "UploadId"))});
    }
  } catch (const std::runtime_error& error) {
    spdlog::warn("cannot clear abandoned uploads: {}", error.what());
  }

  Bucket bucket_;
  std::string key_;
};

}  // namespace

std::unique_ptr<Store> open_s3(const std::string& location) {
  return std::make_unique<S3Store>(parse_s3_location(location));
}

}  // namespace entrypoint
