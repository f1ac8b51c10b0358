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

  // In percent.
  static double Eer(const std::string& experiment) {
    const std::string results = Get(experiment + "/RESULTS");
    return std::stod(results.substr(results.find("EER ") + 4));
  }
};

TEST_F(Recipe, TheDemoSurvivesManyKillsOnAllCores) { ExpectKillsToChangeNothing("", 8); }

TEST_F(Recipe, TheGpuChecksPassOnTheCpu) { Ok(R"("$ROOT/tests/gpu/run.sh" cpu)"); }

TEST_F(Speechocean, ReachesItsErrorRateAndGainsFromFineTuningOnCalls) {
  Train("");
  EXPECT_LE(Eer("work/exp/default"), 4.5);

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
