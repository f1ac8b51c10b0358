#include "base/format.h"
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

TEST_F(Recipe, TheDemoSurvivesManyKillsOnAllCores) { ExpectKillsToChangeNothing("", 20); }

TEST_F(Recipe, TheGpuChecksPassOnTheCpu) { Ok(R"("$ROOT/tests/gpu/run.sh" cpu)"); }

TEST_F(Speechocean, ReachesItsErrorRatesAndGainsFromFineTuningOnCalls) {
  Train("");
  EXPECT_LE(Eer("work/exp/default"), 4.5);
  EXPECT_LE(Figure("work/exp/default/report", "Cllr") - Figure("work/exp/default/report", "minCllr"), 0.05);

  Ok(R"("$ROOT/egs/diarization/run.sh" --work-dir talks --corpus work/data/test --model work/exp/default/final.mdl)");
  EXPECT_LE(Figure("talks/exp/default", "DER"), 8.0);

  Ok(R"("$TIMBRE_BIN/../tests/make-calls" work/data/test calls)");
  Ok(R"("$ROOT/egs/custom/run.sh" --work-dir tuned --corpus calls --model work/exp/default/final.mdl)");
  EXPECT_LT(Eer("tuned/exp/default"), Eer("tuned/exp/default.start"));
}

TEST_F(Speechocean, TheLongConfigReachesItsErrorRate) {
  Train(R"(--config "$ROOT/egs/speechocean762/conf/resnet-long.conf")");
  EXPECT_LE(Eer("work/exp/default"), 3.0);
}

}  // namespace
}  // namespace timbre
