#include "support/sandbox.h"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace timbre {

namespace fs = std::filesystem;

Sandbox::Sandbox() {
  std::string path = fs::temp_directory_path() / "timbre-test-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw Error("cannot create {}", path);
  dir_ = path;
  // Synthetic voices are no speech to a trained network. The tests of the default network unset this.
  setenv("TIMBRE_SEGMENTATION", "energy", 1);
  fs::current_path(dir_);
}

Sandbox::~Sandbox() {
  std::error_code ignored;
  fs::current_path(dir_.parent_path(), ignored);
  fs::remove_all(dir_, ignored);
}

Outcome Shell(const std::string& command) {
  const std::string line = Format(
      R"(export ROOT={} TIMBRE_BIN={}; KALDI="$ROOT/tools/kaldi/bin" PATH="$TIMBRE_BIN:$PATH:$ROOT/tools/ffmpeg/bin" )"
      "bash -e -o pipefail -c {} </dev/null >.out 2>.err",
      ShellQuote(TIMBRE_ROOT), ShellQuote(TIMBRE_BIN), ShellQuote(command));
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), Get(".out"), Get(".err")};
}

std::string Ok(const std::string& command) {
  const Outcome outcome = Shell(command);
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.out << outcome.err;
  return outcome.out;
}

std::string CommandsIn(const std::string& page) {
  return Ok(Format(R"(sed -n '/^```sh$/,/^```$/{{/^```/!p}}' "$ROOT/{}")", page));
}

std::string Fails(const std::string& command, int status) {
  const Outcome outcome = Shell(command);
  EXPECT_EQ(outcome.status, status) << command << "\n" << outcome.err;
  return outcome.err;
}

std::string ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no error was thrown";
  return "";
}

void Put(const std::string& path, std::string_view bytes) {
  fs::create_directories(fs::absolute(path).parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string Get(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file.is_open()) << "cannot open " << path;
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

bool Exists(const std::string& path) { return fs::exists(path); }

std::string Source(const std::string& path) { return fs::path(TIMBRE_ROOT) / path; }

std::string RealSpeech() {
  const std::string path = Source("../shared/data/speechocean762");
  return Exists(path) ? path : "";
}

}  // namespace timbre
