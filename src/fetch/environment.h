// Download settings from the environment variables that the Hugging Face clients read, with the same default folders.
#pragma once

#include <filesystem>
#include <string>

namespace timbre {

bool EnvFlag(const char* variable);

std::filesystem::path HubCache();
std::filesystem::path AssetsCache();
std::string HubEndpoint();
// The token and the certificate bundle are empty if there are none.
std::string HubToken();
std::string CertificateBundle();
// How long a server may stay silent.
long TimeoutSeconds();

}  // namespace timbre
