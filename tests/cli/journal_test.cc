// An extraction that is stopped goes on, and never with what another job left.
#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "table/item_identity.h"

namespace timbre {
namespace {

// Twelve items, which note in "read" that they were. The eighth kills its job while the file "stop" is there.
class Journal : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("d", 3, 4);
    WriteFreshModel("m");
    Put("give", R"(echo "$1" >>read; if [ "$1" = s1-3 ] && [ -e stop ]; then kill -KILL "$JOB"; fi; cat "$2")");
    Ok(R"(awk '{ print $1, "sh give", $1, $2, "|" }' d/wav.scp >wav.scp)");
  }

  static std::string Extract(const std::string& options = "", const std::string& output = "ark:x.ark") {
    return Format("rm -f read; (JOB=$BASHPID exec nnet-extract-xvector --num-threads=1 {} m scp:wav.scp {}) 2>&1",
                  options, output);
  }

  static void Kill(const std::string& options = "", const std::string& output = "ark:x.ark") {
    Fails("touch stop;" + Extract(options, output), 128 + SIGKILL);
    Ok("rm stop");
  }

  // Gives the messages of a run, which must end as an unbroken one does.
  static std::string Resume(const std::string& options = "") {
    Ok(Extract(options, "ark:whole.ark"));
    std::string log = Ok(Extract(options));
    EXPECT_EQ(Get("x.ark"), Get("whole.ark"));
    EXPECT_FALSE(Exists("x.ark.partial") || Exists("x.ark.journal"));
    return log;
  }
};

TEST_F(Journal, AKilledJobGoesOnAndTheEarlierOutputStaysUntilThen) {
  Put("x.ark", "earlier  [ 1 ]\n");
  Kill();
  EXPECT_EQ(Get("x.ark"), "earlier  [ 1 ]\n");
  EXPECT_EQ(ReadVectors("ark:x.ark.partial").size(), 7);
  EXPECT_THAT(Resume(), HasSubstr("going on after the 7 items"));
  EXPECT_EQ(Get("read"), "s1-3\ns2-0\ns2-1\ns2-2\ns2-3\n");
}

TEST_F(Journal, BadItemsAreNamedAgainAndChangeNothing) {
  Ok("sed -i '2s/ .*/ absent.wav/; 10s/ .*/ give/' wav.scp");
  const std::string options = "--skip-bad=true --bad-list=bad --window-seconds=0.5";
  Kill(options);
  Kill(options);
  EXPECT_THAT(Resume(options), HasSubstr("going on after the 6 items"));
  EXPECT_THAT(Get("bad"), testing::AllOf(HasSubstr("s0-1"), HasSubstr("s2-1")));
}

TEST_F(Journal, WorkBeforeAnErrorIsKept) {
  Ok("cp wav.scp right.scp; sed -i '10s/ .*/ absent.wav/' wav.scp");
  Fails(Extract());
  Ok("mv right.scp wav.scp");
  EXPECT_THAT(Resume(), HasSubstr("going on after the 9 items"));
}

TEST_F(Journal, AnotherModelOrOptionStartsOver) {
  Kill();
  EXPECT_THAT(Resume("--vad=true"), HasSubstr("starts over"));
  Kill("--precision=bf16");
  EXPECT_THAT(Resume("--precision=fp32"), HasSubstr("starts over"));
  Kill();
  Ok(Format("write-nnet-config {} - | nnet-init --seed=5 - m", kTinyNetwork));
  EXPECT_THAT(Resume(), HasSubstr("starts over"));
}

TEST_F(Journal, AChangedListOrFileIsComputedAgainFromThere) {
  Kill();
  Ok("sed -i 3d wav.scp");
  EXPECT_THAT(Resume(), testing::AllOf(HasSubstr("after the 2 items"), HasSubstr("have changed")));
  Kill();
  Ok("cp $(awk '$1 == \"s2-3\" || $1 == \"s0-1\" { print $2 }' d/wav.scp | tac)");
  EXPECT_THAT(Resume(), HasSubstr("after the 1 items"));
  Kill();
  Ok("sed -i '4,$d' wav.scp");
  Resume();
}

TEST_F(Journal, AnItemChangesWithAFileThatItsCommandQuotes) {
  Put("my file.wav", "1");
  const uint64_t before = ItemFingerprint("a", "cat 'my file.wav' |");
  Put("my file.wav", "22");
  EXPECT_NE(ItemFingerprint("a", "cat 'my file.wav' |"), before);
}

TEST_F(Journal, DamageCostsOnlyTheItemsFromThere) {
  // An entry has 5 bytes of key, 10 of header and 64 of values.
  for (const auto& [damage, kept] : {std::pair("truncate -s -1 x.ark.partial", 6),
                                     {"truncate -s -3 x.ark.journal", 6},
                                     {"printf 1234 | dd of=x.ark.partial bs=1 seek=200 conv=notrunc", 2},
                                     {"printf rubbish | tee -a x.ark.partial >>x.ark.journal", 7}}) {
    Kill();
    Ok(damage);
    EXPECT_THAT(Resume(), HasSubstr(Format("after the {} items", kept))) << damage;
  }
}

TEST_F(Journal, ServesEveryKindOfFile) {
  for (const char* output : {"ark,t,scp:x.out,x.index", "npy:x.out,x.index"}) {
    Ok(Extract("", output) + "; mv x.out whole.out; mv x.index whole.index");
    Kill("", output);
    EXPECT_THAT(Ok(Extract("", output)), HasSubstr("after the 7 items"));
    Ok("cmp x.out whole.out && cmp x.index whole.index && rm x.out x.index");
  }
}

}  // namespace
}  // namespace timbre
