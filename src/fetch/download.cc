#include "fetch/download.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <thread>

#include "base/log.h"
#include "base/output.h"
#include "base/progress.h"
#include "base/text.h"
#include "fetch/environment.h"
#include "fetch/partial_file.h"

namespace timbre {

namespace {

constexpr curl_off_t kMaxBytes = curl_off_t{16} << 30;
constexpr int kKilobyteShift = 10;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

constexpr long kPartialContent = 206;
constexpr long kRangeNotSatisfiable = 416;

// A transient failure, which is worth a retry.
class TransientError : public Error {
 public:
  using Error::Error;
};

class Transfer {
 public:
  // If `file` is null, the request is HEAD.
  Transfer(const std::string& url, const std::string& token, const PartialFile* file) : url_(url), file_(file) {
    Set(CURLOPT_NOBODY, file != nullptr ? 0L : 1L);
    if (file != nullptr && file->Size() > 0) {
      Set(CURLOPT_RANGE, Format("{}-", file->Size()).c_str());
      if (!file->Validator().empty())
        headers_.reset(curl_slist_append(nullptr, ("If-Range: " + file->Validator()).c_str()));
      Set(CURLOPT_HTTPHEADER, headers_.get());
    }
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_USERAGENT, "timbre");
    Set(CURLOPT_PROTOCOLS_STR, url.starts_with("https:") ? "https" : "http,https");
    Set(CURLOPT_FOLLOWLOCATION, 1L);
    Set(CURLOPT_MAXREDIRS, 10L);
    Set(CURLOPT_MAXFILESIZE_LARGE, kMaxBytes);
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_FAILONERROR, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, TimeoutSeconds());
    Set(CURLOPT_LOW_SPEED_TIME, TimeoutSeconds());
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_ERRORBUFFER, error_text_.data());
    Set(CURLOPT_WRITEDATA, this);
    Set(
        CURLOPT_WRITEFUNCTION, +[](char* bytes, size_t, size_t count, void* self) {
          return static_cast<Transfer*>(self)->OnData({bytes, count}) ? count : size_t{CURL_WRITEFUNC_ERROR};
        });
    if (const std::string bundle = CertificateBundle(); !bundle.empty()) Set(CURLOPT_CAINFO, bundle.c_str());
    if (token.empty()) return;
    Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    Set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }

  Reply Run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    progress_.reset();
    if (failure_) std::rethrow_exception(failure_);
    if (output_) output_->Flush();
    if (code == CURLE_FILESIZE_EXCEEDED) throw Error("{} is larger than the limit of {} GiB", url_, kMaxBytes >> 30);
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR) {
      const std::string message = Format("cannot fetch {}: {}. Check the network and run again", url_,
                                         error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(code));
      constexpr std::array kTransientErrors = {CURLE_PARTIAL_FILE, CURLE_RECV_ERROR, CURLE_SEND_ERROR,
                                               CURLE_GOT_NOTHING,  CURLE_HTTP2,      CURLE_HTTP2_STREAM};
      if (std::ranges::count(kTransientErrors, code) > 0 || output_) throw TransientError("{}", message);
      throw Error("{}", message);
    }
    Reply reply;
    long redirects = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_COUNT, &redirects);
    for (int request = 0; request <= redirects; ++request) {
      reply.headers.erase("etag");
      for (curl_header* header = nullptr;
           (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, request, header)) != nullptr;)
        reply.headers.emplace(Lowercase(header->name), header->value);
    }
    if (reply.status == kPartialContent) reply.status = 200;
    if (reply.Ok() && file_ != nullptr) {
      if (!output_) Begin();
      output_->Sync();
      file_->Finish();
    }
    return reply;
  }

 private:
  template <class T>
  void Set(CURLoption option, T value) {
    if (const CURLcode code = curl_easy_setopt(curl_.get(), option, value); code != CURLE_OK)
      throw Error("libcurl refuses a setting: {}", curl_easy_strerror(code));
  }

  // No exception may pass through libcurl.
  bool OnData(std::string_view bytes) {
    try {
      if (!output_) Begin();
      output_->Write(bytes);
      if (progress_) progress_->Update(output_->Tell() >> kKilobyteShift, "(kB)");
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  std::string LastHeader(const char* name) const {
    curl_header* header = nullptr;
    return curl_easy_header(curl_.get(), name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
  }

  void Begin() {
    long status = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &status);
    if (status != kPartialContent) {
      const std::string tag = LastHeader("etag");
      output_ = file_->StartOver(tag.starts_with('"') ? tag : LastHeader("last-modified"));
    } else if (LastHeader("content-range").starts_with(Format("bytes {}-", file_->Size()))) {
      output_ = file_->Resume();
    } else {
      file_->Remove();
      throw TransientError("{} sent another part of the file than was asked for. Run again", url_);
    }
    curl_off_t size = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    Log("fetching {}", url_);
    if (!EnvFlag("HF_HUB_DISABLE_PROGRESS_BARS")) progress_.emplace(std::max<curl_off_t>(size, 0) >> kKilobyteShift);
  }

  std::string url_;
  const PartialFile* file_;
  std::unique_ptr<Output> output_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::optional<Progress> progress_;
  std::exception_ptr failure_;
};

// Runs a transfer, and gives up after a few consecutive tries that make no progress.
Reply RunWithRetries(const std::string& url, const std::string& token, const PartialFile* file, bool checks_hash) {
  constexpr int kTries = 4;
  int64_t furthest = 0;
  for (int tries = 1;; ++tries) {
    if (file != nullptr && !checks_hash && file->Validator().empty()) file->Remove();
    try {
      Reply reply = Transfer(url, token, file).Run();
      const bool is_busy = reply.status == 408 || reply.status == 429 || reply.status >= 500;
      if (file != nullptr && reply.status == kRangeNotSatisfiable) file->Remove();
      if (tries == kTries || (!is_busy && reply.status != kRangeNotSatisfiable)) return reply;
    } catch (const TransientError&) {
      if (file != nullptr && file->Size() > furthest) {
        furthest = file->Size();
        tries = 1;
      }
      if (tries == kTries) throw;
    }
    Log("trying {} again", url);
    std::this_thread::sleep_for(std::chrono::milliseconds(125 << tries));
  }
}

}  // namespace

Reply Download(const std::string& url, const std::string& token, const std::string& path, bool checks_hash) {
  const PartialFile file(path, url);
  return RunWithRetries(url, token, &file, checks_hash);
}

Reply HttpHead(const std::string& url, const std::string& token) { return RunWithRetries(url, token, nullptr, false); }

bool IsLoopback(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parsed(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &text, 0) != CURLUE_OK)
    return false;
  const std::string host = CurlText(text, curl_free).get();
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

std::string UrlEncode(const std::string& path) {
  std::vector<std::string> parts;
  for (const std::string_view part : Split(path, "/"))
    parts.emplace_back(CurlText(curl_easy_escape(nullptr, std::string(part).c_str(), 0), curl_free).get());
  return Join(parts, "/");
}

}  // namespace timbre
