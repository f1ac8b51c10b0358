#include <cmath>
#include <numeric>

#include "audio/resample.h"
#include "audio/synthetic_voice.h"
#include "base/format.h"
#include "convert/import/import.h"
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
  const std::string extract = "nnet-extract-xvector --precision=fp32 --executor=libtorch exp/final.mdl ";
  Ok(extract + "scp:d/wav.scp ark:batched.ark");
  Ok(extract + "--batch-size=1 scp:d/wav.scp ark:alone.ark");
  Ok("compute-features --model=exp/final.mdl scp:d/wav.scp ark:- | " + extract + "ark:- ark:- >piped.ark");
  EXPECT_GE(LowestCosine("ark:batched.ark", "ark:alone.ark"), 0.99999);
  EXPECT_EQ(Get("piped.ark"), Get("batched.ark"));
  Ok(extract + "--executor=engine scp:d/wav.scp ark:engine.ark");
  EXPECT_GE(LowestCosine("ark:engine.ark", "ark:alone.ark"), 0.99999);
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

TEST_F(Extraction, ALongRecordingReadInBlocksGivesWhatItsWholeFeaturesGive) {
  WriteFreshModel("m");
  WriteWav("a.wav", SynthesizeVoice(1, 1, 1, 9));
  WriteWav("b.wav", Resample(SynthesizeVoice(2, 1, 1, 9), 22050));
  Put("wav.scp", "a a.wav\nb b.wav\nc cat a.wav |\n");
  const std::string extract = "nnet-extract-xvector --precision=fp32 --max-seconds=2 --piece-seconds=1.3 m ";
  EXPECT_THAT(Ok(extract + "scp:wav.scp ark:blocks.ark 2>&1"), HasSubstr("mean of pieces of about 1.3 s"));
  Ok("compute-features --model=m scp:wav.scp ark:- | " + extract + "ark:- ark:whole.ark");
  const auto whole = ReadVectors("ark:whole.ark");
  ASSERT_EQ(whole.size(), 3);
  for (const auto& [key, values] : whole) EXPECT_LT(MaxDifference(ReadVectors("ark:blocks.ark")[key], values), 1e-5);
}

TEST_F(Extraction, ThreadsThatShareOneRecordingChangeNothing) {
  WriteFreshModel("m");
  WriteWav("a.wav", SynthesizeVoice(1, 1, 1, 90));
  for (const char* options : {"", "--max-seconds=10 --piece-seconds=10", "--window-seconds=1.5"}) {
    Ok(
        Format("for n in 1 3; do echo a a.wav | nnet-extract-xvector --num-threads=$n {} m scp:- ark:$n.ark; done; cmp "
               "1.ark 3.ark",
               options));
  }
}

TEST_F(Extraction, DitherDoesNotHideDigitalSilence) {
  WriteFreshModel("m", std::string(kTinyNetwork) + " --set=dither=1");
  Wave wave = SynthesizeVoice(1, 1, 1, 3.015);
  std::fill(wave.samples.begin() + 15000, wave.samples.begin() + 33000, 0);
  WriteWav("a.wav", wave);
  EXPECT_THAT(Ok("echo a a.wav | nnet-extract-xvector --max-seconds=1 m scp:- ark:x.ark 2>&1"),
              HasSubstr("1 of its 3 pieces are digital silence"));
  EXPECT_THAT(Fails("head -c 96000 /dev/zero | nnet-stream-xvector m - ark:-"), HasSubstr("no speech"));
}

TEST_F(Extraction, RefusesRepeatedKeysAndWarnsOfIdleOptions) {
  WriteVoices("d", 1, 1);
  WriteFreshModel("m");
  EXPECT_THAT(Fails("cat d/wav.scp d/wav.scp | nnet-extract-xvector --vad-energy-threshold=9 m scp:- ark:x.ark"),
              testing::AllOf(HasSubstr("\"s0-0\" comes twice"), HasSubstr("without --vad=true")));
}

TEST_F(Extraction, VadGivesWhatTheToolsGiveInAPipe) {
  WriteFreshModel("m");
  Wave wave = SynthesizeVoice(1, 1, 1, 3);
  std::fill(wave.samples.begin() + 16000, wave.samples.begin() + 30000, 0);
  WriteWav("a.wav", wave);
  Put("wav.scp", "a a.wav\n");
  Ok("compute-features --type=mfcc scp:wav.scp ark:- | compute-vad ark:- ark:vad.ark");
  Ok("compute-features --model=m scp:wav.scp ark:- | select-voiced-frames ark:- ark:vad.ark ark:- |"
     "nnet-extract-xvector m ark:- ark:piped.ark");
  EXPECT_EQ(Ok("nnet-extract-xvector --vad=true m scp:wav.scp ark:-"), Get("piped.ark"));
  EXPECT_NE(Ok("nnet-extract-xvector m scp:wav.scp ark:-"), Get("piped.ark"));
}

TEST_F(Extraction, AWindowIsItsFramesAloneAndTheLastEndsWithTheUtterance) {
  WriteFreshModel("m");
  WriteWav("a.wav", SynthesizeVoice(1, 1, 1, 2.015));
  Ok("echo a a.wav | compute-features --model=m scp:- ark:f.ark");
  Put("ranges.scp",
      "a-00000000-00000100 f.ark:2[0:99]\na-00000075-00000175 f.ark:2[75:174]\na-00000100-00000200 f.ark:2[100:199]\n");
  EXPECT_EQ(Ok("echo a a.wav | nnet-extract-xvector --window-seconds=1 --window-shift-seconds=0.75 m scp:- ark,t:-"),
            Ok("nnet-extract-xvector m scp:ranges.scp ark,t:-"));
  EXPECT_THAT(Fails("nnet-extract-xvector --window-seconds=1 --vad=true m ark:f.ark ark:-", 2),
              HasSubstr("--segments"));
}

TEST_F(Extraction, ASpeakersVectorIsTheMeanOfItsUnitVectorsAtLengthOne) {
  WriteVoices("d", 2, 2);
  WriteFreshModel("m");
  const std::string extract =
      "nnet-extract-xvector --normalize-length=true --utt2spk=d/utt2spk --speaker-vectors=ark:s.ark m ";
  Ok(extract + "scp:d/wav.scp ark:u.ark");
  auto utterances = ReadVectors("ark:u.ark");
  Vector sum = utterances["s1-0"];
  EXPECT_NEAR(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0), 1, 1e-6);
  std::ranges::transform(sum, utterances["s1-1"], sum.begin(), std::plus());
  const double length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.0));
  for (float& value : sum) value /= length;
  EXPECT_LT(MaxDifference(ReadVectors("ark:s.ark")["s1"], sum), 1e-6);
  EXPECT_THAT(Fails("sed -i 1d d/utt2spk;" + extract + "scp:d/wav.scp ark:u.ark"), HasSubstr("gives it no speaker"));
}

TEST_F(Extraction, ASpeakerWithoutAVectorIsNamed) {
  WriteVoices("d", 2, 1);
  WriteFreshModel("m");
  const std::string extract = "nnet-extract-xvector --utt2spk=d/utt2spk --speaker-vectors=ark:s.ark m scp:- ark:u 2>&1";
  EXPECT_THAT(Ok("cat d/wav.scp |" + extract), testing::Not(HasSubstr("no vector")));
  EXPECT_THAT(Ok("head -1 d/wav.scp |" + extract), testing::ContainsRegex("for 1 of the speakers.*first is .s1."));
  EXPECT_EQ(ReadVectors("ark:s.ark").size(), 1);
}

TEST_F(Extraction, NpyHasTheHeaderOfItsSpecificationAndARowForEachKey) {
  WriteVoices("d", 1, 3);
  WriteFreshModel("m");
  Ok("nnet-extract-xvector m scp:d/wav.scp npy:x.npy,keys; nnet-extract-xvector m scp:d/wav.scp ark:x.ark");
  std::string wanted("\x93NUMPY\1\0v\0", 10);
  wanted += Format("{:117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 16), }");
  for (const auto& [key, values] : ReadVectors("ark:x.ark"))
    wanted.append(reinterpret_cast<const char*>(values.data()), 64);
  EXPECT_EQ(Get("x.npy"), wanted);
  EXPECT_EQ(Get("keys"), "s0-0\ns0-1\ns0-2\n");
}

TEST_F(Extraction, OpensLibTorchOnlyWhenAskedOnTheCpu) {
  WriteVoices("d", 1, 1);
  WriteFreshModel("m");
  const std::string extract = "LD_DEBUG=files nnet-extract-xvector --device=cpu m scp:d/wav.scp ark:x.ark 2>&1 ";
  EXPECT_EQ(Ok(extract).find("libtorch_cpu"), std::string::npos);
  EXPECT_NE(Ok(extract + "--executor=libtorch").find("libtorch_cpu"), std::string::npos);
}

TEST_F(Extraction, LeavesTheClassifierUnread) {
  Ok(R"(cp -r "$ROOT"/tests/stored/v1/* .)");
  EXPECT_TRUE(LoadModel("final.mdl").tensors.contains("classifier.weight"));
  EXPECT_FALSE(LoadNetwork("final.mdl").tensors.contains("classifier.weight"));
}

TEST_F(Extraction, SaysWhatIsWrongWithAModelOrADevice) {
  WriteVoices("d", 1, 1);
  WriteFreshModel("m");
  Put("kaldi.raw", "<Nnet3>\ninput-node name=input dim=30\n");
  EXPECT_THAT(Fails("nnet-extract-xvector kaldi.raw scp:d/wav.scp ark:x.ark"), HasSubstr("not a whole nnet3 network"));
  EXPECT_THAT(Fails("nnet-extract-xvector --position=near m scp:d/wav.scp ark:x.ark", 2), HasSubstr("It has far"));
  EXPECT_THAT(Fails("CUDA_VISIBLE_DEVICES= nnet-extract-xvector --device=cuda m scp:d/wav.scp ark:x.ark"),
              HasSubstr("--device=cuda, but"));
}

}  // namespace
}  // namespace timbre
