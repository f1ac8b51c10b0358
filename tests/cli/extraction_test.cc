#include "audio/resample.h"
#include "audio/synthetic_voice.h"
#include "base/format.h"
#include "graph/model.h"
#include "support/samples.h"
#include "support/sandbox.h"

namespace timbre {
namespace {

using Extraction = Sandbox;

class EachNetwork : public Sandbox, public testing::WithParamInterface<const char*> {};

// A fresh network gives nearly one embedding for any input, which would hide a leak between the items of a batch.
// A few steps at a low rate give it normalisation statistics that fit its input.
TEST_P(EachNetwork, GivesOneEmbeddingFromAudioOrFeaturesAloneOrInABatch) {
  WriteVoices("d", 2, 4);
  WriteFreshModel("init.mdl", Format("--arch={}", GetParam()));
  Ok("nnet-train --num-threads=1 --batch-size=4 --chunk-frames=32 --num-epochs=1 --chunks-per-utterance=30 "
     "--learning-rate=1e-4 "
     "--keep-last=0 init.mdl d exp");
  const std::string extract = "nnet-extract-xvector --precision=fp32 exp/final.mdl ";
  Ok(extract + "scp:d/wav.scp ark:batched.ark");
  Ok(extract + "--batch-size=1 scp:d/wav.scp ark:alone.ark");
  Ok("compute-features --model=exp/final.mdl scp:d/wav.scp ark:- | " + extract + "ark:- ark:- >piped.ark");
  EXPECT_GE(LowestCosine("ark:batched.ark", "ark:alone.ark"), 0.99999);
  EXPECT_EQ(Get("piped.ark"), Get("batched.ark"));
  const auto embeddings = ReadVectors("ark:alone.ark");
  EXPECT_LT(Cosine(embeddings.at("s0-0"), embeddings.at("s1-0")), 0.999);
}

INSTANTIATE_TEST_SUITE_P(, EachNetwork, testing::Values("xvector", "ecapa-c512", "resnet34", "campplus"));

TEST_F(Extraction, Bf16AgreesWithFp32AndThreadsChangeNothing) {
  WriteVoices("d", 3, 5);
  WriteFreshModel("m");
  Ok("for p in fp32 bf16; do nnet-extract-xvector --num-threads=1 --precision=$p m scp:d/wav.scp ark:$p.ark; done");
  EXPECT_GT(LowestCosine("ark:fp32.ark", "ark:bf16.ark"), 0.999);
  EXPECT_NE(Get("fp32.ark"), Get("bf16.ark"));
  EXPECT_EQ(Ok("nnet-extract-xvector --num-threads=3 --precision=fp32 m scp:d/wav.scp ark:-"), Get("fp32.ark"));
}

TEST_F(Extraction, HardAudioGivesAFiniteVectorOrAReason) {
  WriteFreshModel("m", "--arch=xvector --set=channels=8 --set=pooled-channels=8");
  WriteWav("brief.wav", SynthesizeVoice(1, 1, 1, 0.3));
  WriteWav("narrow.wav", Resample(SynthesizeVoice(1, 1, 1, 1), 8000));
  WriteWav("zeros.wav", {Vector(32000), 16000});
  WriteWav("blip.wav", SynthesizeVoice(1, 1, 1, 0.1));
  Ok("for name in brief narrow zeros blip; do echo $name $name.wav; done | nnet-extract-xvector --bad-list=bad m "
     "scp,p:- ark:x.ark");
  EXPECT_THAT(ReadVectors("ark:x.ark"), ElementsAre(testing::Key("brief"), testing::Key("narrow")));
  EXPECT_THAT(Get("bad"),
              testing::AllOf(HasSubstr("\"zeros\": no speech"), HasSubstr("8 frames, and the network needs 15")));
}

TEST_F(Extraction, RefusesFeaturesOfAnotherFrontEnd) {
  WriteVoices("d", 1, 2);
  WriteFreshModel("m");
  EXPECT_THAT(Fails("compute-features scp:d/wav.scp ark:f.ark; nnet-extract-xvector m ark:f.ark ark:x.ark"),
              HasSubstr("dimension 23, but the model takes 24"));
  Ok("compute-features --num-mel-bins=24 --write-config=feats.conf scp:d/wav.scp ark,scp:f.ark,feats.scp");
  EXPECT_THAT(Fails("nnet-extract-xvector m scp:feats.scp ark:x.ark"), HasSubstr("window-type: povey -> hamming"));
  EXPECT_THAT(Fails("compute-features --model=m --num-mel-bins=40 scp:d/wav.scp ark:f.ark", 2),
              HasSubstr("contradicts the model"));
  EXPECT_FALSE(Exists("x.ark"));
}

TEST_F(Extraction, ALongUtteranceIsTheMeanOfItsPieces) {
  WriteFreshModel("m");
  WriteWav("a.wav", SynthesizeVoice(1, 1, 1, 2.015));
  Ok("echo a a.wav | compute-features --model=m scp:- ark:f.ark");
  Put("halves.scp", "first f.ark:2[0:99]\nsecond f.ark:2[100:199]\n");
  Ok("nnet-extract-xvector --precision=fp32 m scp:halves.scp ark:- | mean-vector ark:- - | cat <(printf 'a ') - "
     ">mean.ark");
  Ok("nnet-extract-xvector --precision=fp32 --max-seconds=1.5 --piece-seconds=1 m ark:f.ark ark:x.ark");
  EXPECT_LT(MaxDifference(ReadVectors("ark:x.ark")["a"], ReadVectors("ark:mean.ark")["a"]), 1e-6);
}

TEST_F(Extraction, SaysWhatIsWrongWithAModelOrADevice) {
  WriteVoices("d", 1, 1);
  WriteFreshModel("m");
  Put("kaldi.raw", "<Nnet3>\ninput-node name=input dim=30\n");
  EXPECT_THAT(Fails("nnet-extract-xvector kaldi.raw scp:d/wav.scp ark:x.ark"), HasSubstr("Kaldi model"));
  EXPECT_THAT(Fails("nnet-extract-xvector --position=near m scp:d/wav.scp ark:x.ark", 2), HasSubstr("It has far"));
  EXPECT_THAT(Fails("CUDA_VISIBLE_DEVICES= nnet-extract-xvector --device=cuda m scp:d/wav.scp ark:x.ark"),
              HasSubstr("--device=cuda, but"));
}

}  // namespace
}  // namespace timbre
