// Recipes in the hands of someone who has only the manual, and on lists that someone else wrote.
#include "base/text.h"
#include "support/recipe.h"
#include "support/samples.h"

namespace timbre {
namespace {

using testing::AllOf;

// A network that is trained on the same synthetic voices, under other names, stands in for the default model.
TEST_F(Sandbox, ThePageOnVerificationEndsInAVerifiedSpeaker) {
  WriteVoices("others", 60, 6, 1);
  WriteFreshModel("fresh.mdl",
                  std::string(kTinyNetwork) + " --set=channels=8 --set=embedding-norm=true --set=normalization=none");
  Ok("nnet-train --num-epochs=30 --batch-size=32 --chunk-frames=80 --learning-rate=0.01 --speed-factors=1 fresh.mdl "
     "others pretrained");
  Put("page.sh", CommandsIn("docs/verification.md"));
  EXPECT_THAT(Ok("sed -i 's|campplus-zh-en|pretrained/final.mdl|' page.sh; bash -e page.sh"),
              AllOf(HasSubstr("EER"), HasSubstr(" accept\n"), HasSubstr(" reject\n"), HasSubstr("| GSM ")));
}

// In a tree whose configs are tiny. CI itself runs make, and the tests of the Python package run the console blocks.
TEST_F(Recipe, TheCommandsOfTheReadmeRun) {
  Ok(R"sh(mkdir egs; for name in voxceleb custom compress; do copy-recipe $name egs/$name; done
     cp tiny.conf egs/voxceleb/conf/resnet34.conf; grep ^train tiny.conf >egs/custom/conf/fine-tune.conf
     { echo prune.multiple = 1; grep ^train tiny.conf; } >egs/compress/conf/default.conf
     write-nnet-config --arch=resnet34 --set=channels=32 --set=blocks=1,1 --set=num-mel-bins=24 - | nnet-init - final.mdl
     cp -r corpus/vox2/dev/aac recordings)sh");
  Put("readme.sh", CommandsIn("README.md"));
  Ok("sed -i -E '/^make /d; s|/data/voxceleb|corpus|' readme.sh; bash -e readme.sh; test -s egs/compress/RESULTS");
}

TEST_F(Recipe, TheCommandsOfThePageOnVoxCelebRun) {
  Ok(R"sh(copy-recipe voxceleb egs/voxceleb; mkdir -p musan/{noise,music,speech} RIRS_NOISES/simulated_rirs
     for dir in musan/* RIRS_NOISES/*; do cp corpus/vox2/dev/aac/id00011/v-0/00001.wav $dir; done
     printf 'large-margin.%s\n' batch-size=4 chunk-frames=60 num-epochs=1 >>tiny.conf
     for name in resnet34 redimnet2; do cp tiny.conf egs/voxceleb/conf/$name.conf; done)sh");
  Put("page.sh", CommandsIn("egs/voxceleb/README.md"));
  Ok(R"(sed -i -E 's|/data/voxceleb|corpus|; s|/data/||g; s|/scratch/|scratch/|; /^copy-recipe/a cp tiny.conf mine/conf/resnet34.conf' page.sh
        bash -e page.sh; test -s mine/exp/default.old-1/final.mdl -a -s scratch/voxceleb/exp/redimnet2/final.mdl)");
  EXPECT_THAT(Get("mine/log/default.train.log"), HasSubstr("--loss=am "));
}

// The page's last block repeats a measurement on real speech, which the slow tests run.
TEST_F(Recipe, TheCommandsOfThePageOnAdaptingRun) {
  WriteFreshModel("trained.mdl");
  Ok(R"sh(copy-recipe custom egs/custom; grep ^train tiny.conf | tee egs/custom/conf/{adapt,fine-tune}.conf
     grep -E '^(arch|net|train)' tiny.conf >egs/custom/conf/scratch.conf; cp -r corpus/vox2/dev/aac recordings; cp -r recordings calls
     { echo path,speaker; cd calls; printf '%s\n' id*/*/*.wav | sed -E 's|^([^/]*).*|&,\1|'; cd ..; } >list.csv; mv list.csv calls)sh");
  Put("page.sh", CommandsIn("egs/custom/README.md"));
  Ok("sed -i '/make-calls/,$d' page.sh; bash -e page.sh; test -s work/RESULTS -a -s work2/RESULTS");
}

TEST_F(Sandbox, EveryLinkOfTheManualLeadsSomewhere) {
  EXPECT_EQ(Ok(R"sh(cd "$ROOT"; for page in *.md docs/*.md egs/*/README.md; do
      for link in $(grep -oP '\]\(\K(?!https?:)[^)]+' "$page"); do
        file=$(dirname "$page")/${link%#*}; [[ $link != \#* ]] || file=$page
        [[ -e $file ]] && [[ $link != *\#* || $(sed -n 's/^#\+ //p' "$file" | tr -d '`,.:()'\' | tr 'A-Z ' 'a-z-' | grep -cxF -- "${link#*#}") != 0 ]] ||
          echo "$page: $link"
      done; done)sh"),
            "");
}

TEST_F(Sandbox, ManPagesAndCompletionHaveEachOption) {
  EXPECT_THAT(Ok("compute-features --help=man"),
              AllOf(testing::StartsWith(".TH compute-features 1"), HasSubstr(R"(\-\-num\-mel\-bins=23)")));
  const std::string complete = R"sh(source <(compute-features --help=bash)
      try() { COMP_LINE="compute-features $1"; COMP_POINT=${#COMP_LINE} COMPREPLY=(); _timbre_compute-features; echo "${COMPREPLY[*]}"; }
      try --num-mel; try '--dither=1 --type=m'; try --snip-edges=; try --config=x; try scp)sh";
  EXPECT_EQ(Ok(complete), "--num-mel-bins=\nmfcc\ntrue false\n\n\n");
}

TEST_F(Recipe, ACopyRunsFromAnywhereAndMayMove) {
  Ok(R"(copy-recipe voxceleb "it's mine"; "./it's mine/run.sh" --corpus corpus --config tiny.conf --nj 1 --stop-stage 2)");
  EXPECT_THAT(Ok("mv it* moved; moved/run.sh --stop-stage 5"), HasSubstr("EER"));
  EXPECT_THAT(Get("moved/README.md"), AllOf(HasSubstr("/docs/recipes.md"), Not(HasSubstr("](../"))));
  Ok("rm tiny.conf; moved/run.sh --config none --stop-stage 0; moved/run.sh --stop-stage 0");
  EXPECT_THAT(Fails("copy-recipe voxceleb moved"), HasSubstr("not empty"));
  Ok(R"(for run in "$ROOT"/egs/*/run.sh; do run=${run%/*}; copy-recipe "${run##*/}" new; new/run.sh --help; rm -r new; done)");
  EXPECT_THAT(Fails("copy-recipe vox new"), HasSubstr("voxceleb"));
}

TEST_F(Recipe, ACorpusRunsCommandsOnlyOnceItIsAllowedTo) {
  Ok(R"(make-data-dir corpus/vox2/dev/aac lists; sed -i -E "1s| (.*)| touch $PWD/ran; cat \1 \||" lists/wav.scp)");
  const std::string run = R"("$ROOT/egs/custom/run.sh" --work-dir work --stop-stage 1 )";
  for (const char* options : {"--corpus lists", "--allow-pipes false", "--cmd run_local.sh"})
    EXPECT_THAT(Fails(run + options), HasSubstr("was not run"));
  EXPECT_FALSE(Exists("ran"));
  Ok(run + "--allow-pipes true; rm ran;" + run + "--force; test -e ran");
}

TEST_F(Recipe, OddSpeakersAndFileNamesStayTextInJobsAndReports) {
  const std::vector<std::string> names = {"$(touch${IFS}ran)", "a';touch${IFS}ran;'", "<script>x\"&", "=1+`>ran`"};
  for (size_t i = 0; i < names.size(); ++i)
    Ok(Format("mkdir -p odd; cp -r corpus/vox2/dev/aac/id0001{} odd/{}", i + 1, ShellQuote(names[i] + " <b>JOB")));
  Ok(R"(grep -E '^(arch|net|train)' tiny.conf >odd.conf
        "$ROOT/egs/custom/run.sh" --corpus odd --config odd.conf --work-dir '$(touch ran); <b>' --cmd run_local.sh --nj 2)");
  EXPECT_EQ(Ok("find . -name ran"), "");
  EXPECT_THAT(Ok("cat ./*touch*/exp/default/report/index.html"),
              AllOf(HasSubstr("&#60;b&#62;JOB"), Not(HasSubstr("<b>JOB"))));
}

}  // namespace
}  // namespace timbre
