#include "base/cpu.h"
#include "base/text.h"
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

// The lines of docs/clusters.md that start so.
std::string Documented(const std::string& start) {
  const std::string lines = Ok(Format(R"(grep -E {} "$ROOT/docs/clusters.md")", ShellQuote("^" + start)));
  EXPECT_FALSE(lines.empty()) << start;
  return lines;
}

// Stands in for nnet-train, and says what its rank was given. Without CUDA_VISIBLE_DEVICES, it sees every GPU.
constexpr const char* kProbe =
    R"sh(mkdir -p probe/bin; ln -s "$TIMBRE_BIN"/../lib probe/lib; cat >probe/bin/nnet-train <<'END'
#!/bin/bash
[[ $* != *--check-resume* && $* != *--version* && $* != *--help* ]] || exec "$TIMBRE_BIN/nnet-train" "$@"
echo "rank: $SLURM_CPUS_PER_TASK cores, $SLURM_GPUS_ON_NODE GPUs, sees ${CUDA_VISIBLE_DEVICES-0,1,2,3,4,5,6,7}, $(grep -o -e '--num-threads=[0-9]*' <<<"$*")."
END
chmod +x probe/bin/nnet-train
)sh";

int Count(const std::string& text, const std::string& part) {
  int count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_F(Cluster, TheDocumentedSrunGivesEachRankItsCoresAndTheGpus) {
  Ok(kProbe);
  Put("script.sh", "PATH=$PWD/probe/bin:$PATH\n" + Documented("srun "));
  const Outcome outcome =
      Shell(R"(SLURM_TEST_CPUS=64 SLURM_TEST_MB=999000 "$ROOT/tests/cluster/with_slurm.sh" bash -e script.sh)");
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  EXPECT_EQ(Count(outcome.out, "rank: 8 cores, 8 GPUs, sees 0,1,2,3,4,5,6,7,"), 8) << outcome.out << outcome.err;
}

// It runs inside an allocation of its own, whose memory for each core would make srun fail in the jobs.
TEST_F(Cluster, TheDocumentedRecipeGivesEachRankItsCoresAndTheGpus) {
  Ok(kProbe);
  Ok(R"(for tool in "$TIMBRE_BIN"/*; do [[ -e probe/bin/${tool##*/} ]] || ln -s "$tool" probe/bin; done
        sed -i "s|\$TIMBRE_BIN|$TIMBRE_BIN|" probe/bin/nnet-train; mkdir work)");
  Put("work/cmd.sh", Documented("(train_|extract_)?cmd="));
  Put("script.sh", "TIMBRE_BIN=$PWD/probe/bin " +
                       Command("--corpus corpus --config tiny.conf --stop-stage 3 --num-ranks 8 --nj 12"));
  const Outcome outcome = Shell(
      R"(SLURM_TEST_CPUS=80 SLURM_TEST_MB=999000 "$ROOT/tests/cluster/with_slurm.sh" salloc --mem-per-cpu=100 bash -e script.sh)");
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  ASSERT_TRUE(Exists("work/log/default.train.1.log")) << outcome.err;
  const std::string log = Get("work/log/default.train.1.log");
  EXPECT_EQ(Count(log, "rank: 8 cores, 8 GPUs, sees 0,1,2,3,4,5,6,7, --num-threads=8."), 8) << log;
  EXPECT_TRUE(Exists("work/log/energy-train.12.log")) << "an array of more jobs than MaxArraySize";
}

TEST_F(Cluster, MpirunGivesARankAllItsCoresAlsoWithoutBeingTold) {
  FirstRun("--stop-stage 3");
  const std::string documented = Documented("mpirun ");
  const std::string train =
      " nnet-train --device=cpu --batch-size=4 --max-steps=1 work/exp/default/init.mdl work/data/train exp 2>&1";
  const std::string mpirun = R"sh(rm -rf exp; "$(readlink "$TIMBRE_BIN/../lib/mpirun")" --allow-run-as-root )sh";
  const std::string options = documented.substr(7, documented.find(" -np") - 7);
  for (const std::string& binding : {options, std::string()}) {
    for (const int ranks : {1, std::min(AvailableCores(), 2)}) {
      EXPECT_THAT(Ok(Format("{}{} --use-hwthread-cpus -np {}{}", mpirun, binding, ranks, train)),
                  HasSubstr(Format("a rank has {} cores, with {} threads that compute", AvailableCores(),
                                   AvailableCores() / ranks)));
    }
  }
}

TEST_F(Cluster, SlurmJobsFailTheirArrayAndEndWithTheirLauncher) {
  const Outcome outcome = Beside("slurm", R"sh(
    launcher=$ROOT/utils/run_slurm.sh
    "$launcher" --num-threads 2 JOB=1:3 'log 50%/JOB.log' echo '$SLURM_CPUS_PER_TASK' cores \; test JOB != 2 && exit 1
    "$launcher" --partition nowhere x.log true && exit 1
    for signal in TERM KILL; do
      # The pipe closes when the process that cancels the jobs has ended too.
      mkfifo $signal.pipe; timeout 120 cat $signal.pipe & reader=$!
      "$launcher" JOB=1:6 JOB.log touch $signal \; sleep 1000 >$signal.pipe &
      until [[ -f $signal ]]; do sleep 0.1; done
      kill -$signal $!
      timeout 60 bash -c 'while [[ -n $(squeue --noheader) ]]; do sleep 0.2; done'
      wait $reader
    done)sh");
  if (outcome.status == kCannotRun) GTEST_SKIP() << outcome.err;
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err,
              testing::AllOf(HasSubstr("2 cores"), HasSubstr("1 of 3 jobs failed"), HasSubstr("sbatch refused")));
}

}  // namespace
}  // namespace timbre
