#include "base/format.h"
#include "support/recipe.h"

namespace timbre {
namespace {

using testing::ContainsRegex;

TEST_F(Recipe, CompressionTakesAModelAndABudgetToATable) {
  Ok("sed -i 's/channels = 4/channels = 16/' tiny.conf");
  FirstRun("--stop-stage 3");
  const std::string compress = R"("$ROOT/egs/compress/run.sh" --work-dir small --nj 1 )";
  const std::string training =
      "prune.multiple = 1\ntrain.num-epochs = 2\ntrain.batch-size = 4\ntrain.chunk-frames = 50\n";
  Put("prune.conf", training + "baseline = true\nprune.keep = 0.5\n");
  const std::string table =
      Ok(compress + "--corpus work --model work/exp/default/final.mdl --budget 1000ms --config prune.conf");
  for (const char* row : {"teacher +fp32", "student +fp32", "scratch +fp32", "teacher +int8", "student +int8"})
    EXPECT_THAT(table, ContainsRegex(Format(R"({}( +[0-9.]+){{6}} \([0-9.]+ to [0-9.]+\))", row)));
  Ok("awk '$2 == \"fp32\" { size[$1] = $3 } END { exit !(size[\"student\"] < size[\"teacher\"] && "
     "size[\"student\"] == size[\"scratch\"]) }' small/RESULTS; test -s small/exp/default/model.onnx");
  EXPECT_EQ(Ok(compress + "2>&1 | grep '^run-step' | grep -vc 'up to date' || true"), "0\n");
  EXPECT_THAT(Fails(compress + "--exp other --model work/exp/default/final.mdl --budget fast"),
              HasSubstr("budget must be"));

  Put("space.conf", "prune.keep = {0.1|0.15}\ntrain.num-epochs = 1\n");
  Put("search.conf", training + "method = search\nvalid-speakers = 2\nsearch.include = {work-dir}/../space.conf\n");
  EXPECT_THAT(Ok(compress + "--exp searched --model work/exp/default/final.mdl --budget 0.01x --config search.conf"),
              HasSubstr("no int8.mdl for exp/searched.int8"));
  Ok("cd small/exp; cmp searched/init.mdl searched.search/chosen/init.mdl; grep -e --teacher=exp "
     "searched.search/trial-2/train.sh");
}

}  // namespace
}  // namespace timbre
