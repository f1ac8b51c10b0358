// HTTP downloads with libcurl, with retries and resumption.
#pragma once

#include <map>
#include <string>

namespace timbre {

struct Reply {
  long status = 0;
  // Names are in lower case. Across redirects the first value of a header is kept, but the last for "etag".
  std::map<std::string, std::string> headers;

  bool Ok() const { return status == 200; }
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

// GETs `url`, and writes `path` only if the status is 200. `token` is not sent to other hosts after a redirect. A
// broken transfer or a busy server is retried a few times, and a transfer that stays broken throws. Partial data stay
// beside `path`, and a later try resumes from them if the server's file is unchanged or the caller `checks_hash`.
Reply Download(const std::string& url, const std::string& token, const std::string& path, bool checks_hash);

// Sends a HEAD request, with the same retries.
Reply HttpHead(const std::string& url, const std::string& token);

bool IsLoopback(const std::string& url);
// Percent-encodes each component of a URL path.
std::string UrlEncode(const std::string& path);

}  // namespace timbre
