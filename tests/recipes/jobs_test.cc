#include "support/ranks.h"
#include "support/recipe.h"

namespace timbre {
namespace {

constexpr std::string_view kLocal = R"("$ROOT/utils/run_local.sh" )";

std::string Local(std::string_view arguments) { return Format("{}{}", kLocal, arguments); }

class Launcher : public Sandbox {};

TEST_F(Launcher, FollowsKaldisConvention) {
  Ok(Local(
      R"(--mem 1G JOB=2:4 --max-jobs-run=2 log/JOB/x.log echo "job  JOB" \| awk '{ print "<" $0 ">" }' \> out.JOB)"));
  EXPECT_EQ(Ok("cat out.*"), "<job  2>\n<job  3>\n<job  4>\n");
  EXPECT_THAT(Get("log/3/x.log"), HasSubstr("# Ended with status 0"));
  Ok(Local("single.log echo JOB"));
  EXPECT_THAT(Get("single.log"), HasSubstr("\nJOB\n"));
  EXPECT_THAT(Fails(Local("JOB=1:2 x.log true"), 2), HasSubstr("needs JOB"));
  EXPECT_THAT(Fails(Local("JOB=0:2 JOB.log true"), 2), HasSubstr("upwards from 1"));
  EXPECT_THAT(Fails(Local("--memory 1G x.log true"), 2), HasSubstr("unknown option"));
}

TEST_F(Launcher, RunsNoMoreJobsAtATimeThanAsked) {
  Ok(Local(R"(--max-jobs-run 1 JOB=1:4 JOB.log mkdir busy \&\& sleep 0.1 \&\& rmdir busy)"));
}

TEST_F(Launcher, AFailedJobFailsTheArrayAndShowsItsLog) {
  Put("job.sh", "echo says $1 >&2; touch ran.$1; (($1 != 2))");
  EXPECT_THAT(Fails(Local(R"(JOB=1:3 log/JOB.log bash job.sh JOB \| cat)")),
              testing::AllOf(HasSubstr("says 2"), HasSubstr("1 of 3 jobs failed"), HasSubstr("log/2.log")));
  EXPECT_EQ(Ok("echo ran.*"), "ran.1 ran.2 ran.3\n");
}

TEST_F(Launcher, ItsJobsEndWithItAndMaySaveTheirWork) {
  Put("job.sh",
      "trap 'sleep 0.3; touch saved.$1; exit 1' TERM; exec 9>lock.$1; flock 9; touch began.$1; sleep 100 & wait");
  for (const std::string signal : {"KILL", "TERM"}) {
    const Outcome outcome = Shell(
        Format("rm -f began.*; {} & until [[ -f began.1 && -f began.2 ]]; do sleep 0.01; done; kill -{} $!; wait $!",
               Local("--max-jobs-run 2 JOB=1:3 JOB.log bash job.sh JOB \\> out.JOB"), signal));
    EXPECT_GT(outcome.status, 128);
    EXPECT_EQ(Exists("saved.1") && Exists("saved.2"), signal == "TERM");
    Ok("flock --wait 20 lock.1 flock --wait 20 lock.2 test ! -f began.3");
  }
}

TEST_F(Recipe, JobsGiveTheResultsOfOneProcess) {
  FirstRun("--work-dir plain --stop-stage 5");
  // Neither the shell nor the launcher may read a name.
  Ok(R"(mv corpus 'c JOB $(touch x);')");
  Log(R"(--corpus c\ JOB* --config tiny.conf --exp JOB --cmd run_local.sh --nj 3 --threads-per-rank 1)");
  Ok("for file in data/train/{energy.ark,utt2dur,utt2voiced}; do cmp plain/$file work/$file; done; "
     "cmp plain/exp/default/final.mdl work/exp/JOB/final.mdl; diff -r plain/exp/default/scores work/exp/JOB/scores; "
     "test -f work/log/energy-train.3.log -a -f work/log/job.extract-test.3.log -a ! -e work/x");
  EXPECT_THAT(Log("--cmd none --nj 1"), HasSubstr("JOB.extract-test is up to date"));
}

TEST_F(Recipe, AnotherLauncherIsNotTakenAtItsWord) {
  // It takes only Kaldi's options, and hides that a job failed.
  Put("other.sh", R"sh(#!/usr/bin/env bash
    [[ $1 == --num-threads && $3 == JOB=1:* && -f path.sh ]] || exit 3
    for job in $(seq "${3#*:}"); do command="${*:5}"; bash -c "${command//JOB/$job}" &>"${4//JOB/$job}"; done; true)sh");
  Ok("chmod +x other.sh; mkdir work; printf 'cmd=%s/other.sh\\r\\n' $PWD >work/cmd.sh");
  FirstRun("--stop-stage 1");
  Ok("echo damaged >corpus/vox1/wav/id10271/v-3/00001.wav");
  EXPECT_THAT(Fails(Command("--nj 2")), testing::AllOf(HasSubstr("id10271"), HasSubstr("job 2 of 2 failed")));
  Put("work/cmd.sh", "export train_cmd=queue.pl\n");
  Log("--stop-stage 0");
  EXPECT_THAT(Fails(Command("--cmd nowhere.pl")), HasSubstr("there is no launcher"));
}

TEST_F(Recipe, RanksStopWithACheckpointAndAnotherNumberGoesOn) {
  if (!HasMpi()) GTEST_SKIP() << kNoMpi;
  Ok("sed -i 's/epochs = 3/epochs = 100/' tiny.conf");
  const Outcome stopped =
      Shell(Command("--corpus corpus --config tiny.conf --num-ranks 2 --stop-stage 3") +
            " & until [[ -f work/exp/default/previous.ckpt ]] || ! kill -0 $!; do sleep 0.01; done; "
            "kill -TERM $!; wait $!");
  EXPECT_EQ(stopped.status, 143);
  EXPECT_THAT(stopped.err, testing::AllOf(HasSubstr("2 ranks on 1 host"), HasSubstr("stopped by a signal")));
  EXPECT_THAT(Log("--num-ranks 1 --stop-stage 3"), HasSubstr("resuming from"));
}

}  // namespace
}  // namespace timbre
