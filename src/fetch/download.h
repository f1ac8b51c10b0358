#pragma once

#include <map>
#include <string>

namespace timbre {

struct Reply {
  long status = 0;
  // By lower-case name. Of a chain of redirects, the first to give one counts, but the last for "etag".
  std::map<std::string, std::string> headers;

  bool Ok() const { return status == 200; }
  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

// GETs `url`, and only if the status is 200 writes `path`. A `token` goes to no other host than the first.
// A broken transfer or a busy server is tried again a few times, and then it throws. The bytes so far stay beside
// `path`, and a later try goes on from them if the server says that its file is the same, or if the caller
// `checks_hash`.
Reply Download(const std::string& url, const std::string& token, const std::string& path, bool checks_hash);

// The same with HEAD.
Reply AskHeaders(const std::string& url, const std::string& token);

bool IsLoopback(const std::string& url);
// For the path of a URL.
std::string Escaped(const std::string& path);

}  // namespace timbre
