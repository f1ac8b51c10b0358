#include "base/format.h"
#include "support/recipe.h"

namespace timbre {
namespace {

TEST_F(Recipe, TheDemoSurvivesManyKillsOnAllCores) { ExpectKillsToChangeNothing("", 8); }

TEST_F(Recipe, TheGpuChecksPassOnTheCpu) { Ok(R"("$ROOT/tests/gpu/run.sh" cpu)"); }

TEST_F(Recipe, SpeechoceanReachesItsErrorRate) {
  if (RealSpeech().empty()) GTEST_SKIP() << kNoRealSpeech;
  Ok(Format(R"("$ROOT/egs/speechocean762/run.sh" --work-dir work --corpus "{}")", RealSpeech()));
  const std::string results = Get("work/RESULTS");
  EXPECT_LE(std::stod(results.substr(results.find("EER ") + 4)), 4.5) << results;
}

}  // namespace
}  // namespace timbre
