#include "support/ranks.h"
#include "support/recipe.h"

namespace timbre {
namespace {

constexpr int kCannotRun = 77;

class Cluster : public Recipe {
 protected:
  void SetUp() override {
    if (!HasMpi()) GTEST_SKIP() << kNoMpi;
    Recipe::SetUp();
  }

  static Outcome Beside(const std::string& cluster, const std::string& script) {
    Put("script.sh", script);
    return Shell(Format(R"("$ROOT/tests/cluster/with_{}.sh" bash -e -o pipefail script.sh)", cluster));
  }

  static std::string Start(const std::string& options) {
    return Command("--corpus corpus --config tiny.conf --num-ranks 2 --threads-per-rank 1 " + options);
  }
};

TEST_F(Cluster, TwoHostsTrainAsTwoRanksOnOneDo) {
  const Outcome outcome = Beside("two_hosts", Start("--stop-stage 3 --hostfile hosts"));
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("2 ranks on 2 hosts"), HasSubstr("hold the same weights")));
  Ok(Start("--stop-stage 3 --work-dir here") + "; cmp {here,work}/exp/default/final.mdl");
}

TEST_F(Cluster, ARecipeRunsOnSlurmAndOutlivesPreemption) {
  Ok("sed -i 's/epochs = 3/epochs = 300/' tiny.conf");
  const Outcome outcome = Beside("slurm", Start("--nj 3 --cmd 'run_slurm.sh --mem 2G'") + R"( &
    until [[ -f work/exp/default/previous.ckpt ]] || ! kill -0 $!; do sleep 0.05; done
    srun --partition urgent --cpus-per-task 4 true
    wait $!)");
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(Get("work/log/default.train.1.log"),
              testing::AllOf(HasSubstr("2 ranks"), HasSubstr("stopped by a signal"), HasSubstr("resuming from")));
  Ok(Start("--work-dir here") + "; cmp {here,work}/exp/default/final.mdl; cmp {here,work}/RESULTS");
}

TEST_F(Cluster, ASearchOnSlurmGivesTheTableOfALocalOne) {
  FirstRun("--stop-stage 0");
  Put("space.conf",
      "arch = resnet34\nnet.channels = {0..5}\nnet.blocks = 1\ntrain.batch-size = 4\ntrain.num-epochs = 3\n");
  const std::string search = "nnet-search --strategy=halving ";
  const Outcome outcome = Beside("slurm", search + "--cmd='run_slurm.sh --mem 1G' space.conf work/data/train there");
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  Ok(search + "space.conf work/data/train here; cmp {here,there}/results.csv");
}

TEST_F(Cluster, SlurmJobsFailTheirArrayAndEndWithTheirLauncher) {
  const Outcome outcome = Beside("slurm", R"sh(
    launcher=$ROOT/utils/run_slurm.sh
    "$launcher" --num-threads 2 JOB=1:3 'log 50%/JOB.log' echo '$SLURM_CPUS_PER_TASK' cores \; test JOB != 2 && exit 1
    "$launcher" --partition nowhere x.log true && exit 1
    for signal in TERM KILL; do
      "$launcher" JOB=1:6 JOB.log touch $signal \; sleep 1000 &
      until [[ -f $signal ]]; do sleep 0.1; done
      kill -$signal $!
      timeout 60 bash -c 'while [[ -n $(squeue --noheader) ]]; do sleep 0.2; done'
    done)sh");
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err,
              testing::AllOf(HasSubstr("2 cores"), HasSubstr("1 of 3 jobs failed"), HasSubstr("sbatch refused")));
}

}  // namespace
}  // namespace timbre
