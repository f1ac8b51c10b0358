// Files that a release wrote must open in every later one. tests/stored/README.md says how they were made.
#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

// Whether two models have the same content, whichever tool or release wrote them.
std::string SameModel(const std::string& a, const std::string& b) {
  return Format("nnet-import {} a.mdl; nnet-import {} b.mdl; cmp a.mdl b.mdl", a, b);
}

class StoredFiles : public Sandbox {
 protected:
  void SetUp() override { Ok(R"(cp -r "$ROOT"/tests/stored/v1/* .)"); }
};

TEST_F(StoredFiles, AModelOfVersion1GivesTheEmbeddingsThatItGave) {
  Ok("nnet-extract-xvector --precision=fp32 final.mdl scp:data/wav.scp ark:x.ark");
  EXPECT_GT(LowestCosine("ark:x.ark", "ark:embeddings.txt"), 0.999999);
}

TEST_F(StoredFiles, AConfigOfVersion1MakesTheSameNetwork) {
  EXPECT_THAT(Ok("nnet-init --from=final.mdl nnet.config copy.mdl 2>&1; " + SameModel("copy.mdl", "final.mdl")),
              HasSubstr("0 tensors are fresh"));
}

TEST_F(StoredFiles, AnExperimentWithACheckpointOfVersion2ResumesFromItsEgsAndSettings) {
  Ok(R"(cp -r "$ROOT"/tests/stored/v2/* .)");
  Ok("nnet-train --max-steps=3 final.mdl egs exp; " + SameModel("exp/final.mdl", "average.mdl"));
  EXPECT_THAT(Ok("nnet-train final.mdl egs exp 2>&1"),
              testing::AllOf(HasSubstr("after step 3"), HasSubstr("epoch 5 of 5")));
}

TEST_F(StoredFiles, AQuantisedModelGivesTheEmbeddingsThatItGave) {
  Ok(R"(cp "$ROOT"/tests/stored/extraction/* .)");
  Ok("nnet-extract-xvector --precision=int8 int8.mdl scp:data/wav.scp ark:got.ark");
  EXPECT_GT(LowestCosine("ark:got.ark", "ark:int8.txt"), 0.9999);
}

TEST_F(StoredFiles, AJournalOfVersion1Resumes) {
  Ok(R"(cp "$ROOT"/tests/stored/extraction/* .)");
  EXPECT_THAT(Ok("nnet-extract-xvector --device=cpu --precision=fp32 final.mdl scp:wav.scp ark:x.ark 2>&1"),
              HasSubstr("after the 1 items"));
  EXPECT_GT(LowestCosine("ark:x.ark", "ark:embeddings.txt"), 0.999999);
}

TEST_F(StoredFiles, BackEndFilesOfVersion1GiveTheAnswersThatTheyGave) {
  Ok(R"(cp "$ROOT"/tests/stored/backend/* .; echo a b >trials; printf 'a 1\nb 2\n' >seconds)");
  Ok("printf 'a 0.3\nb 0.3\n' >utt2dur; nnet-extract-xvector --precision=fp32 cosine.mdl scp:data/wav.scp ark:x.ark");
  for (const char* name : {"cosine", "plda"}) {
    Ok(Format("score-deployed --durations=utt2dur {}.mdl trials ark:x.ark ark:x.ark got", name));
    EXPECT_LT(LargestScoreError("got", Format("{}.txt", name)), 2e-3);
  }
  const std::string identify = "identify-speaker --threshold=0.9 --top=1 final.mdl gallery ark:x.ark";
  EXPECT_THAT(Ok(identify), HasSubstr("b b b 1.0000"));
  // Enrolment rewrites the gallery in the present version.
  EXPECT_THAT(
      Ok("sed 's/^a/c/; 1q' embeddings.txt | enroll-speakers final.mdl ark:- gallery; enroll-speakers --list gallery"),
      HasSubstr("a 1 0.3\nb 1 0.3\nc 1"));
  EXPECT_THAT(Ok(identify), HasSubstr("b b b 1.0000"));
  Ok("apply-calibration --durations=seconds calibration.json trials cosine.txt got");
  EXPECT_LT(LargestScoreError("got", "calibrated.txt"), 1e-6);
  Ok("classify-vectors --write-scores=got classifier.json ark:embeddings.txt -");
  EXPECT_LT(LargestScoreError("got", "classified.txt"), 1e-6);
}

TEST_F(StoredFiles, AChainAndAGalleryOfVersion2AndARecordOfVersion1GiveTheAnswersThatTheyGave) {
  Ok(R"(cp "$ROOT"/tests/stored/decisions/* .; echo a b >trials; printf 'a 3\nb 8\n' >utt2dur)");
  Ok("score-deployed --allow-whole-audio --durations=utt2dur guarded.mdl trials ark:x.ark ark:x.ark got");
  EXPECT_LT(LargestScoreError("got", "guarded.txt"), 2e-3);
  EXPECT_THAT(Ok("identify-speaker --allow-whole-audio --threshold=-1000 --top=0 guarded.mdl gallery ark:x.ark"),
              "a a\nb b\n");
  Ok("nnet-extract-xvector final.mdl scp:data/wav.scp ark:other.ark");
  EXPECT_THAT(Fails("{ echo a x.ark:2; echo copy other.ark:2; } | copy-vector scp:- ark:/dev/null"),
              HasSubstr("different networks"));
}

TEST_F(StoredFiles, FilesWithChecksumsGiveTheAnswersThatTheyGaveAndResume) {
  Ok(R"(cp -r "$ROOT"/tests/stored/checksums/* .)");
  Ok("nnet-extract-xvector --precision=fp32 exp/checkpoint.ckpt ark:egs/shard-00000.ark ark:x.ark");
  EXPECT_GT(LowestCosine("ark:x.ark", "ark:shard.txt"), 0.999999);
  EXPECT_EQ(Ok("enroll-speakers --list gallery"), "a 1 0.3\nb 1 0.3\n");
  EXPECT_THAT(Ok("nnet-train final.mdl egs exp 2>&1"), HasSubstr("after step 1"));
}

}  // namespace
}  // namespace timbre
