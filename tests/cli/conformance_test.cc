// Puts one ordinary call of every tool through the same mishaps.
#include <unistd.h>

#include <set>

#include "base/line_reader.h"
#include "base/text.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using testing::AllOf;
using testing::AnyOf;

struct Call {
  std::string tool;
  std::string line;

  // The words that name an input.
  std::set<std::string> Inputs() const {
    std::set<std::string> inputs;
    for (const std::string_view word : Split(line, " :=,")) {
      if (word.starts_with("in/") || word.starts_with("own/")) inputs.emplace(word);
    }
    return inputs;
  }

  std::string With(const std::string& input, const std::string& other) const {
    return (line + " ").replace((line + " ").find(input + " "), input.size(), other);
  }

  bool WritesFiles() const { return line.find("out/") != std::string::npos; }
};

std::vector<Call> Calls() {
  std::vector<Call> calls;
  for (LineReader lines(Source("tests/support/tool_calls.txt")); lines.Next();) {
    if (!lines.Line().starts_with('#')) calls.push_back({std::string(lines.Key()), std::string(lines.Line())});
  }
  return calls;
}

TEST_F(Sandbox, EveryToolExplainsItselfAndRefusesWrongUsage) {
  std::vector<std::string> tools = {"copy-recipe"};
  for (const auto& main : std::filesystem::directory_iterator(Source("bin"))) {
    tools.push_back(main.path().stem());
    EXPECT_THAT(Calls(), testing::Contains(testing::Field(&Call::tool, tools.back())));
    EXPECT_THAT(Fails(tools.back() + " --verbos=1", 2), HasSubstr("The nearest is --verbose"));
  }
  for (const std::string& tool : tools) {
    EXPECT_THAT(Ok(tool + " --help"), AllOf(HasSubstr("Usage: " + tool), HasSubstr("e.g.: "))) << tool;
    EXPECT_THAT(Ok(tool + " --version"), HasSubstr("Timbre "));
    EXPECT_THAT(Fails(tool + " --no-such-option", 2), HasSubstr("unknown option"));
    EXPECT_THAT(Fails(tool, 2), HasSubstr("Usage: "));
  }
  std::ranges::sort(tools);
  EXPECT_EQ(Ok("timbre | awk '/^  / { print $1 }' | LC_ALL=C sort"), Join(tools, "\n") + "\n");
  EXPECT_THAT(Fails("timbre diarize", 2), HasSubstr("a command of its own"));
}

TEST_F(Sandbox, HelpPutsTheToolsOwnOptionsFirst) {
  EXPECT_THAT(Ok("verify-speaker --help"), testing::ContainsRegex("--threshold=.*many tools share.*--device=.*--vad="));
  EXPECT_THAT(Ok("compute-vad --help"), testing::ContainsRegex("--vad-energy-threshold=.*many tools share"));
  EXPECT_THAT(Ok("diarize --help"), testing::ContainsRegex("their defaults.*--gallery=.*--speech-level="));
}

TEST_F(Sandbox, AValueApartFromItsSwitchIsNamed) {
  EXPECT_THAT(Fails("copy-feats --allow-pipes false ark:a ark:b", 2), HasSubstr("--name=false"));
}

// One test, since making the inputs takes as long as several mishaps.
class Conformance : public Sandbox {
 protected:
  void SetUp() override {
    Ok(R"(PATH=$PATH:$TIMBRE_BIN/../tests "$ROOT/tests/support/tool_inputs.sh" 0
          mkdir bare blank; touch blank.txt blank/{wav.scp,utt2spk}; mkfifo silent)");
  }

  // The whole files under out/. What begins with a dot is unfinished, and the logs of training grow.
  static std::string Outputs() {
    return Ok(
        R"(find out -type f ! -path '*/.*' ! -name train.csv ! -name 'events.out.*' ! -name train.log ! -name '*.partial' ! -name '*.journal' -exec cksum {} + | sort)");
  }

  void Succeeds(const Call& call) {
    Ok("rm -rf out; mkdir out;" + call.line);
    earlier_ = Outputs();
    EXPECT_EQ(earlier_.empty(), !call.WritesFiles());
  }

  void ExpectFailure(const Call& call, const std::string& command, const testing::Matcher<std::string>& message) {
    EXPECT_THAT(Fails(command), AllOf(HasSubstr(call.tool + ": ERROR: "), message)) << command;
    EXPECT_EQ(Outputs(), earlier_) << command;
  }

  void RefusesBadInput(const Call& call, const std::string& input) {
    ExpectFailure(call, call.With(input, "absent"), HasSubstr("absent"));
    if (std::filesystem::is_directory(input)) {
      for (const char* dir : {"bare", "blank"}) ExpectFailure(call, call.With(input, dir), HasSubstr(dir));
    } else if (call.tool != "fetch-file") {
      RefusesEmptyInput(call, input);
    }
  }

  void RefusesEmptyInput(const Call& call, const std::string& input) {
    // No speech, and no speaker found, are answers.
    if (input.ends_with(".segments") || input == "in/found.rttm") {
      Ok(call.With(input, "blank.txt"));
      return Succeeds(call);
    }
    ExpectFailure(call, call.With(input, "blank.txt"), HasSubstr("blank.txt"));
  }

  // For each file that the call names as an output.
  void ReplacesOnlyItsOwnFiles(const Call& call) {
    for (const std::string_view word : Split(call.line, " :=,")) {
      const std::string file(word);
      if (!file.starts_with("out/") || !std::filesystem::is_regular_file(file)) continue;
      std::filesystem::rename(file, "own-file");
      std::filesystem::copy_file("in/one.wav", file);
      EXPECT_THAT(Fails(call.line), HasSubstr(file));
      EXPECT_EQ(Get(file), Get("in/one.wav"));
      std::filesystem::rename("own-file", file);
    }
  }

  // A finished run that has nothing more to write may succeed.
  void KeepsOutputsWhenItCannotWrite(const Call& call) {
    // The limit would hit the file of messages too. Root passes over permissions unless it gives that up.
    const std::string full = Format("(ulimit -f 0; {}) 2>&1 | cat >&2", call.line);
    const std::string locked = Format("trap 'chmod -R u+w out' EXIT; chmod -R a-w out; {} {}",
                                      geteuid() == 0 ? "setpriv --bounding-set=-dac_override" : "", call.line);
    for (const std::string& command : {full, locked}) {
      const Outcome outcome = Shell(command);
      EXPECT_THAT(outcome.status, AnyOf(0, 1)) << command;
      EXPECT_THAT(outcome.err, Not(HasSubstr("--overwrite"))) << "a tool must know its own files: " << command;
      EXPECT_EQ(Outputs(), earlier_) << command;
    }
    Ok("rm -rf out; mkdir out");
    earlier_.clear();
    ExpectFailure(call, locked, AllOf(HasSubstr("out"), HasSubstr("Permission denied")));
    ExpectFailure(call, full, HasSubstr("File too large"));
  }

  // The tool has opened its input once the writer's open returns.
  void EndsOnASignal(const Call& call, const std::string& input) {
    if (std::filesystem::is_directory(input) || call.tool == "fetch-file") return;
    const Outcome outcome = Shell(call.With(input, "silent") + R"( & tool=$!
        (exec 3>silent; kill -TERM $tool; while kill -0 $tool; do sleep 0.005; done) & writer=$!
        wait $tool || status=$?; kill $writer || true; exit ${status-0})");
    EXPECT_EQ(outcome.status, 128 + SIGTERM) << input << "\n" << outcome.err;
    EXPECT_EQ(Outputs(), earlier_);
  }

  void FailsOnAClosedPipe(const Call& call) {
    const std::vector<std::string_view> words = Split(call.line, " :");
    const std::string last(words.back());
    const bool to_file = last.starts_with("out/") && std::filesystem::is_regular_file(last) && last != "out/gallery";
    if (!to_file && (call.WritesFiles() || Ok(call.line).empty())) return;
    const std::string line = to_file ? call.With(last, "-") : call.line;
    ExpectFailure(call, Format("exec 3> >(:); wait $! || true; {} >&3", line), HasSubstr("Broken pipe"));
  }

  std::string earlier_;
};

TEST_F(Conformance, EveryToolKeepsEarlierOutputsAndGivesTheRightStatus) {
  for (const Call& call : Calls()) {
    SCOPED_TRACE(call.line);
    Succeeds(call);
    for (const std::string& input : call.Inputs()) {
      RefusesBadInput(call, input);
      EndsOnASignal(call, input);
    }
    FailsOnAClosedPipe(call);
    ReplacesOnlyItsOwnFiles(call);
    if (call.WritesFiles()) KeepsOutputsWhenItCannotWrite(call);
  }
}

}  // namespace
}  // namespace timbre
