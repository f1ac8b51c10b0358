// run-step by itself.
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using testing::AllOf;

class Steps : public Sandbox {
 protected:
  static std::string Step(const std::string& arguments) { return Ok("run-step " + arguments + " 2>&1"); }

  // Each change must make the step run once, for the reason that goes with it.
  static void ExpectReruns(const std::string& step, const std::vector<std::pair<std::string, std::string>>& changes) {
    EXPECT_THAT(Step(step), HasSubstr("has not run yet"));
    for (const auto& [change, why] : changes) {
      EXPECT_THAT(Step(step), HasSubstr("is up to date")) << change;
      Ok(change);
      EXPECT_THAT(Step(step), HasSubstr(why)) << change;
    }
  }
};

TEST_F(Steps, FollowWhatOurToolsReadAndWrite) {
  WriteVoices("d", 2, 2);
  Ok(R"(mkdir noise; cp d/s0-0.wav noise; cp d/s1-1.wav 'a b.wav'; echo "x cat 'a b.wav' |" >>d/wav.scp; echo seed=1 >part
        echo include = part >conf)");
  ExpectReruns("noisy -- augment-wav --config=conf --noise=noise scp:d/wav.scp ark,scp:x.ark,x.scp",
               {{"cp d/s0-0.wav d/s0-1.wav", "d/s0-1.wav changed"},
                {"cp d/s0-0.wav 'a b.wav'", "a b.wav changed"},
                {"cp d/s1-0.wav noise/more.wav", "noise changed"},
                {"echo seed=2 >part", "part changed"},
                {"truncate -s 1000 x.ark", "x.ark changed"},
                {"rm x.scp", "x.scp is missing"}});
  EXPECT_EQ(Get("x.ark.old-1").size(), 1000);
  EXPECT_THAT(Get("log/noisy.log"), AllOf(HasSubstr("# augment-wav --config=conf"), HasSubstr("5 done")));
}

TEST_F(Steps, FollowScriptsAndTheFilesThatOtherCommandsName) {
  Ok("mkdir more; echo 1 >in; echo 'cat $1 more/* >$2' >copy.sh; chmod +x copy.sh; touch more/a");
  ExpectReruns("--in=more copy -- ./copy.sh in out", {{"touch -r in time; echo 2 >in; touch -r time in", "in changed"},
                                                      {"echo >>copy.sh", "copy.sh="},
                                                      {"touch more/b", "more changed"},
                                                      {"rm out", "out is missing"}});
  EXPECT_THAT(Ok("touch in out more/a; run-step --in=more copy -- ./copy.sh in out 2>&1"), HasSubstr("up to date"));
  EXPECT_THAT(Fails("run-step --in=less copy -- true"), HasSubstr("\"less\" does not exist"));
  EXPECT_THAT(Fails("run-step --out=never other -- true"), HasSubstr("did not write"));
}

TEST_F(Steps, RunAgainWhereAChangeCannotBeRuledOut) {
  WriteVoices("d", 1, 1);
  Ok(R"(echo 'cat d/$1.wav' >give; chmod +x give; echo 'a ./give s0-0 |' >wav.scp; echo 1 >in)");
  const std::string opaque = "decode -- decode-audio scp:wav.scp ark:x.ark";
  Step(opaque);
  EXPECT_THAT(Step(opaque), HasSubstr("names no file"));
  Put("race.sh", "copy-vector scp:v.scp ark:y.ark; echo '[ 2 2 ]' >v");
  Ok("echo '[ 1 ]' >v; echo a v >v.scp; run-step race -- sh race.sh");
  EXPECT_THAT(Step("race -- sh race.sh"), HasSubstr("v changed"));
  Ok("echo 'cp $1 $2; [ -e edited ] || { touch edited; echo 22 >$1; }' >copy.sh; run-step copy -- sh copy.sh in out");
  EXPECT_THAT(Step("copy -- sh copy.sh in out"), HasSubstr("in changed"));
  EXPECT_THAT(Step("copy -- sh copy.sh in out"), HasSubstr("is up to date"));
  Ok("echo 'a sh give s0-0 |' >wav.scp");
  Step(opaque);
  EXPECT_THAT(Step(opaque), HasSubstr("names no file"));
}

TEST_F(Steps, LoseNothingThatTheyDidNotMake) {
  Ok("mkdir out; echo mine | tee out/notes >result");
  Step("--out=out/ --stdout=result a -- sh -c 'touch out/made; echo 1'");
  Ok("grep mine out.old-1/notes; grep mine result.old-1; echo mine >out/more");
  Step("--out=out/ --stdout=result a -- sh -c 'touch out/other; echo 2'");
  EXPECT_EQ(Ok("echo out/* out.old-2/* result*"), "out/other out.old-2/more result result.old-1\n");

  Ok(R"(mkdir corpus hidden kept; echo mine | tee corpus/a hidden/.notes >kept/a
        for run in 1 2; do run-step --force --out=links/ b -- ln -s ../corpus links/corpus; done
        run-step --out=hidden/ c -- touch hidden/made
        run-step d -- false || run-step --out=kept/ d -- touch kept/made
        for file in corpus/a hidden.old-1/.notes kept.old-1/a; do grep mine $file; done)");
  EXPECT_THAT(Fails("run-step --out=. a -- true", 2), HasSubstr("place of its own"));
}

TEST_F(Steps, ADryRunPrintsWhatWouldRunAndChangesNothing) {
  const std::string steps =
      "steps() { run-step $1 a -- cp in \"it's\"; run-step $1 --stdout=new/end b -- cat \"it's\"; };";
  Ok(steps + "echo 1 >in; steps; echo 2 >in; touch pending");
  const std::string listing = "find . -type f ! -name pending ! -name .out ! -name .err -printf '%p %T@\\n'";
  const std::string before = Ok(listing);
  const std::string lines = Ok(steps + "steps '--dry-run --pending=pending'");
  EXPECT_EQ(Ok(listing), before);
  EXPECT_THAT(lines, AllOf(HasSubstr("# a: stale: in changed"), HasSubstr("# b: if it's changes")));
  Ok("rm -r new;" + lines);
  EXPECT_EQ(Get("new/end"), "2\n");
}

TEST_F(Steps, AStoredRecordStillHolds) {
  Ok(R"(mkdir -p .state/steps; cp "$ROOT"/tests/stored/step/*.txt .; cp "$ROOT"/tests/stored/step/copy.step .state/steps)");
  EXPECT_THAT(Step("--in=in.txt copy -- copy-vector ark:in.txt ark,t:out.txt"), HasSubstr("is up to date"));
}

TEST_F(Steps, AFailureRunsAgainAndAnAllowedStatusDoesNot) {
  for (int run = 0; run < 2; ++run) {
    EXPECT_THAT(Fails("run-step a -- sh -c 'echo why >&2; exit 3'"), AllOf(HasSubstr("why"), HasSubstr("log/a.log")));
    EXPECT_THAT(Fails("run-step --allow-status=3 b -- sh -c 'exit 3'", 3),
                HasSubstr(run == 0 ? "not run" : "up to date"));
  }
  Fails("run-step --check a", 3);
  Ok("run-step --check b");
}

TEST_F(Steps, NothingOutlivesAKillAndASecondRunIsRefused) {
  Put("job.sh", "exec 9>lock; flock 9; sleep 100 & touch began; wait");
  const std::string wait = " & until [[ -f began ]]; do sleep 0.01; done; rm began;";
  const std::string kill = "kill -9 $!; flock --wait 20 lock true";
  Ok("run-step a -- timeout 100 bash job.sh" + wait + "run-step a -- true 2>refusal || :;" + kill);
  Ok("bash -c 'run-step --parent=$$ a -- bash job.sh; :'" + wait + kill);
  EXPECT_THAT(Get("refusal"), HasSubstr("another run"));
}

}  // namespace
}  // namespace timbre
