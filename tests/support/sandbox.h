#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace timbre {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct Outcome {
  int status = 0;  // 128 + the signal, if one ended the command.
  std::string out;
  std::string err;
};

// A test that runs in an empty directory of its own.
class Sandbox : public testing::Test {
 public:
  Sandbox();
  ~Sandbox() override;

 private:
  std::filesystem::path dir_;
};

// Runs a bash command with pipefail and the tools on PATH. $ROOT is the source tree, and $KALDI holds Kaldi's tools.
Outcome Shell(const std::string& command);
// The output of a command that must succeed.
std::string Ok(const std::string& command);
// The messages of a command that must exit with `status`.
std::string Fails(const std::string& command, int status = 1);
// The commands in the blocks of shell on a page of the manual.
std::string CommandsIn(const std::string& page);

// The message of the Error that `action` must throw.
std::string ErrorOf(const std::function<void()>& action);

void Put(const std::string& path, std::string_view bytes);
std::string Get(const std::string& path);
bool Exists(const std::string& path);

// A path under the source tree.
std::string Source(const std::string& path);

// speechocean762, which is kept beside the source tree; empty if it is not there.
std::string RealSpeech();
inline constexpr const char* kNoRealSpeech = "needs speechocean762 in ../shared/data";

}  // namespace timbre
