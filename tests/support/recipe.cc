#include "support/recipe.h"

#include "audio/synthetic_voice.h"
#include "base/file.h"
#include "base/format.h"
#include "base/progress.h"
#include "base/random.h"
#include "support/samples.h"

namespace timbre {

void Recipe::SetUp() {
  std::vector<std::string> tested;
  for (const int speaker : {11, 12, 13, 14, 10270, 10271}) {
    for (int video = 0; video < 4; ++video) {
      const std::string name = Format("id{:05}/v-{}/00001.wav", speaker, video);
      const std::filesystem::path path = (speaker < 10000 ? "corpus/vox2/dev/aac/" : "corpus/vox1/wav/") + name;
      MakeDirectories(path.parent_path());
      WriteWav(path, SynthesizeVoice(speaker, video, 0, 1.2));
      if (speaker > 10000) tested.push_back(name);
    }
  }
  std::string trials;
  for (size_t i = 0; i < tested.size(); ++i) {
    for (size_t j = 0; j < i; ++j) trials += Format("{:d} {} {}\n", i / 4 == j / 4, tested[i], tested[j]);
  }
  Put("corpus/vox1/veri_test2.txt", trials);
  Put("tiny.conf",
      "arch = resnet34\nnet.channels = 4\nnet.blocks = 1\nnet.num-mel-bins = 24\nvalid-utterances = 2\naverage-last "
      "= 2\n"
      "train.batch-size = 4\ntrain.chunk-frames = 50\ntrain.num-epochs = 3\n");
}

std::string Recipe::Command(const std::string& options) {
  return R"("$ROOT/egs/voxceleb/run.sh" --work-dir work )" + options;
}

void Recipe::ExpectKillsToChangeNothing(const std::string& options, int kills_per_stage) {
  Random random("kills");
  for (int stage = 0; stage <= 6; ++stage) {
    const std::string command = Command(Format("{} --stop-stage {}", options, stage));
    // Runs until the stage starts a piece of work, in the background.
    const auto start = [&](const std::string& dir) {
      return Format(
          ": >log; {} --work-dir {} 2>log & until sed -n '/stage {}: /,$p' log | grep '^  ' || ! kill -0 $!; "
          "do sleep 0.005; done;",
          command, dir, stage);
    };
    const double seconds =
        std::stod(Ok(Format("{{ {} }} >/dev/null; TIMEFORMAT=%R; {{ time wait $!; }} 2>&1", start("whole"))));
    int killed = 0;
    for (int kill = 0; kill < kills_per_stage; ++kill) {
      // The first kill comes early enough to be sure of a hit.
      const double delay = random.Uniform(0, kill == 0 ? 0.1 : 0.7) * seconds;
      const Outcome outcome = Shell(Format("{} sleep {:.3f}; kill -9 $! || true; wait $!", start("work"), delay));
      EXPECT_THAT(outcome.status, testing::AnyOf(0, 137)) << Get("log");
      killed += static_cast<int>(outcome.status == 137);
    }
    EXPECT_GT(killed, 0) << "stage " << stage;
    Ok(command);
  }
  Ok("cd whole; for file in exp/*/{final,average,best}.mdl exp/*/scores/* exp/*/report/index.html RESULTS; do cmp "
     "$file ../work/$file; done");
}

}  // namespace timbre
