#include <cmath>

#include "base/format.h"
#include "base/progress.h"
#include "base/random.h"
#include "support/recipe.h"

namespace timbre {
namespace {

class Speechocean : public Sandbox {
 protected:
  void SetUp() override {
    Sandbox::SetUp();
    if (RealSpeech().empty()) GTEST_SKIP() << kNoRealSpeech;
  }

  static void Train(const std::string& options) {
    Ok(Format(R"("$ROOT/egs/speechocean762/run.sh" --work-dir work --corpus "{}" {})", RealSpeech(), options));
  }

  // The number after the first `name` in the folder's results.
  static double Figure(const std::string& folder, const std::string& name) {
    const std::string results = Get(folder + "/RESULTS");
    return std::stod(results.substr(results.find(" " + name + " ")).substr(name.size() + 2));
  }

  // In percent.
  static double Eer(const std::string& experiment) { return Figure(experiment, "EER"); }
};

TEST_F(Recipe, TheDemoSurvivesManyKillsOnAllCores) { ExpectKillsToChangeNothing("", 8); }

// Each round runs the stand-in to its end, and starts it again after each kill.
TEST_F(Recipe, AHundredRandomKillsEndInTheSameBytes) {
  Put("short.conf", "train.num-epochs = 4\ndeploy.matched-audio = true\n");
  const std::string run = Command("--config short.conf --nj 1");
  const Stopwatch clock;
  Ok(run + "; mv work whole");
  const double seconds = clock.Seconds();
  Random random("kills");
  for (int kills = 0; kills < 100;) {
    for (Outcome outcome{.status = 137}; outcome.status == 137; kills += static_cast<int>(outcome.status == 137)) {
      const double delay = -0.12 * seconds * std::log(random.Uniform(0.001, 1));
      outcome = Shell(Format("timeout --foreground --signal=KILL {:.3f} {}", delay + 0.01, run));
      ASSERT_THAT(outcome.status, testing::AnyOf(0, 137)) << outcome.err;
    }
    // Checkpoints and logs hold times.
    EXPECT_EQ(Ok("diff -rq -x log -x '.*' -x '*.ckpt' -x '*.old*' whole work; rm -r work"), "");
  }
}

TEST_F(Recipe, TheGpuChecksPassOnTheCpu) {
  Ok(R"("$ROOT/tests/gpu/run.sh" cpu plain features pooling loss graphs nccl)");
}

TEST_F(Speechocean, ReachesItsErrorRatesAndGainsFromFineTuningOnCalls) {
  Train("");
  EXPECT_LE(Eer("work/exp/default"), 3.2);
  EXPECT_LE(Figure("work/exp/default/report", "Cllr") - Figure("work/exp/default/report", "minCllr"), 0.05);

  Ok(R"("$ROOT/egs/diarization/run.sh" --work-dir talks --corpus work/data/test --model work/exp/default/final.mdl)");
  EXPECT_LE(Figure("talks/exp/default", "DER"), 8.0);

  Put("page.sh", CommandsIn("egs/custom/README.md"));
  Ok(R"(copy-recipe custom egs/custom; ln -s ../work egs/speechocean762; ln -s "$TIMBRE_BIN/.." build
        sed -i '/make-calls/,$!d' page.sh; bash -e page.sh)");
  EXPECT_LT(Eer("egs/custom/exp/default"), Eer("egs/custom/exp/default.start"));
}

TEST_F(Speechocean, TheLongConfigReachesItsErrorRate) {
  Train(R"(--config "$ROOT/egs/speechocean762/conf/resnet-long.conf")");
  EXPECT_LE(Eer("work/exp/default"), 3.0);
}

TEST_F(Sandbox, LanguageTellsEnglishFromSpanishInOneVoice) {
  const std::string sounds = "/usr/share/asterisk/sounds";
  if (!Exists(sounds + "/en_US_f_Allison") || !Exists(sounds + "/es_MX_f_Allison"))
    GTEST_SKIP() << "needs Debian's asterisk-core-sounds-en-wav and asterisk-core-sounds-es-wav";
  Ok(Format(R"(mkdir prompts; cp -r {0}/en_US_f_Allison prompts/en; cp -r {0}/es_MX_f_Allison prompts/es
               rm -r prompts/*/silence; "$ROOT/egs/language/run.sh" --work-dir work --corpus prompts)",
            sounds));
  EXPECT_GE(std::stod(Ok("grep -oP 'accuracy \\K[0-9.]+' work/RESULTS")), 95);
}

}  // namespace
}  // namespace timbre
