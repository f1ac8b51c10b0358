// Tables, in both directions, against real Kaldi.
#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "table/writer.h"

namespace timbre {
namespace {

class KaldiTables : public Sandbox {
 protected:
  void SetUp() override {
    TableWriter matrices("ark:m.ark");
    TableWriter vectors("ark:v.ark");
    for (const int rows : {1, 3, 4, 5, 8, 9, 57, 400}) {
      const Matrix matrix = RandomMatrix(rows, 13);
      matrices.Write(Format("k{:03}", rows), matrix);
      vectors.Write(Format("k{:03}", rows), Vector(matrix.Values().begin(), matrix.Values().end()));
    }
    matrices.Write("same", Matrix(20, 2, Vector(40, 7)));
    matrices.Commit();
    vectors.Commit();
  }

  // `arguments` may write x.ark and x.scp.
  static void ExpectSameBytes(const std::string& tool, const std::string& arguments) {
    const std::string run = Format("{} {}; cat x.*; rm x.*", tool, arguments);
    const std::string ours = Ok(run);
    EXPECT_TRUE(!ours.empty() && ours == Ok("\"$KALDI\"/" + run)) << run;
  }

  static void ExpectSameMatrices(const std::string& rspecifier, double tolerance) {
    Ok(Format("copy-feats '{0}' ark:ours.ark; \"$KALDI\"/copy-feats '{0}' ark:theirs.ark", rspecifier));
    const auto ours = ReadMatrices("ark:ours.ark");
    for (const auto& [key, matrix] : ReadMatrices("ark:theirs.ark")) {
      EXPECT_EQ(ours.at(key).Rows(), matrix.Rows());
      EXPECT_LE(MaxDifference(ours.at(key).Values(), matrix.Values()), tolerance) << rspecifier << " " << key;
    }
  }
};

TEST_F(KaldiTables, BothWriteTheSameBytesAndReadThemAlike) {
  for (const auto& [tool, input] : {std::pair("copy-feats", "m.ark"), std::pair("copy-vector", "v.ark")}) {
    for (const char* letters : {"ark,scp", "ark,t,scp", "ark,scp,b,f"}) {
      ExpectSameBytes(tool, Format("ark:{} {}:x.ark,x.scp", input, letters));
      Ok(Format("\"$KALDI\"/{} ark:{} {}:y.ark,y.scp", tool, input, letters));
      for (const char* from : {"ark:y.ark", "scp:y.scp", "'ark,s,cs:cat y.ark |'", "scp,p:y.scp"})
        ExpectSameBytes(tool, Format("{} ark:x.ark", from));
    }
    ExpectSameBytes(tool, Format("ark:{} 'ark:| cat >x.ark'", input));
    for (const char* binary : {"true", "false"}) ExpectSameBytes(tool, Format("--binary={} {}:5 x.one", binary, input));
  }
}

TEST_F(KaldiTables, LengthsAndDimensionsAreTheSame) {
  for (const char* tool : {"feat-to-len", "feat-to-dim"}) {
    for (const char* to : {"ark:x.ark", "ark,t:x.ark"}) ExpectSameBytes(tool, Format("ark:m.ark {}", to));
  }
  ExpectSameBytes("feat-to-len", "ark:m.ark >x.total");
  ExpectSameBytes("feat-to-dim", "ark:m.ark x.dim");
}

TEST_F(KaldiTables, EveryCompressionMethodGoesBothWays) {
  for (int method = 1; method <= 7; ++method) {
    const std::string arguments = Format("--compress=true --compression-method={} ark:m.ark ", method);
    ExpectSameBytes("copy-feats", arguments + "ark:x.ark");
    Ok("\"$KALDI\"/copy-feats " + arguments + "ark:c.ark");
    ExpectSameMatrices("ark:c.ark", 2e-6);
  }
}

TEST_F(KaldiTables, DoublesGoBothWays) {
  Ok(R"(copy-feats --double ark:m.ark ark:dm.ark; "$KALDI"/copy-feats ark:dm.ark ark:- | cmp - m.ark)");
  Ok(R"(copy-vector --double ark:v.ark ark:dv.ark; "$KALDI"/copy-vector ark:dv.ark ark:- | cmp - v.ark)");
  Ok(R"("$KALDI"/compute-cmvn-stats ark:m.ark ark:stats.ark; copy-feats --double ark:stats.ark ark:- | cmp - stats.ark)");
  EXPECT_THAT(Get("dv.ark") + Get("stats.ark"), testing::AllOf(HasSubstr("BDV "), HasSubstr("BDM ")));
  ExpectSameMatrices("ark:stats.ark", 0);
}

TEST_F(KaldiTables, RangesSelectTheSame) {
  for (const char* compress : {"false", "true"}) {
    Ok(Format(
        R"("$KALDI"/copy-feats --compress={} ark:m.ark ark,scp:y.ark,y.scp; where=$(grep k057 y.scp | cut -d ' ' -f 2)
                 n=0; for range in 0:9 0:9,0:4 :,3:12 50:59 56:56,0:0; do echo "r$((n++)) $where[$range]"; done >ranges.scp)",
        compress));
    ExpectSameMatrices("scp:ranges.scp", 2e-6);
  }
}

TEST_F(KaldiTables, AListOfDestinationsIsFollowedAlike) {
  Put("to.scp", "k003 x.three\nk009 | cat >x.nine\n");
  ExpectSameBytes("copy-feats", "ark:m.ark scp,p:to.scp");
}

TEST_F(KaldiTables, ArchivesOfAudioGoBothWays) {
  WriteVoices("d", 2, 2);
  Ok(R"("$KALDI"/wav-copy scp:d/wav.scp ark,scp:theirs.ark,theirs.scp
        for from in scp:d/wav.scp ark:theirs.ark scp:theirs.scp 'ark:cat theirs.ark |'; do decode-audio "$from" ark:- | cmp - theirs.ark; done)");
}

}  // namespace
}  // namespace timbre
