#include "fetch/environment.h"

#include <algorithm>
#include <cstdlib>

#include "base/input.h"
#include "base/module.h"
#include "base/text.h"

namespace timbre {

namespace {

std::string FirstEnv(std::initializer_list<const char*> variables, const std::string& otherwise = {}) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0') return value;
  }
  return otherwise;
}

fs::path PathFrom(std::initializer_list<const char*> variables, const fs::path& otherwise) {
  const std::string path = FirstEnv(variables, otherwise);
  if (!path.starts_with("~/")) return fs::absolute(path);
  if (FirstEnv({"HOME"}).empty()) throw Error("HOME is not set. Set HF_HOME to a folder for the cache");
  return FirstEnv({"HOME"}) + path.substr(1);
}

fs::path Home() { return FirstEnv({"HF_HOME"}, fs::path(FirstEnv({"XDG_CACHE_HOME"}, "~/.cache")) / "huggingface"); }

}  // namespace

bool EnvFlag(const char* variable) {
  const std::string value = Lowercase(FirstEnv({variable}));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

fs::path HubCache() { return PathFrom({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, Home() / "hub"); }
fs::path AssetsCache() { return PathFrom({"HF_ASSETS_CACHE"}, Home() / "assets"); }

std::string HubEndpoint() {
  const std::string endpoint = FirstEnv({"HF_ENDPOINT"}, "https://huggingface.co");
  return endpoint.substr(0, endpoint.find_last_not_of('/') + 1);
}

std::string HubToken() {
  if (EnvFlag("HF_HUB_DISABLE_IMPLICIT_TOKEN")) return {};
  std::string token = FirstEnv({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (token.empty()) {
    const fs::path file = PathFrom({"HF_TOKEN_PATH"}, Home() / "token");
    if (fs::is_regular_file(file)) token = Input::OpenFile(file).ReadRest();
  }
  return std::string(Trim(token));
}

std::string CertificateBundle() {
  // A bundled libcurl would look for certificates at a path of the machine that built it.
  const std::string bundled = BesideLibrary("timbre/cacert.pem");
  return FirstEnv({"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}, fs::exists(bundled) ? bundled : "");
}

long TimeoutSeconds() {
  constexpr const char* kVariable = "HF_HUB_DOWNLOAD_TIMEOUT";
  constexpr long kMost = 30'000;  // libcurl accepts no larger value.
  return std::clamp(WithContext(kVariable, [] { return ParseNumber<long>(FirstEnv({kVariable}, "30")); }), 1L, kMost);
}

}  // namespace timbre
