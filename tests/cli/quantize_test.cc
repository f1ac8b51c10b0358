#include "audio/effects.h"
#include "support/training.h"

namespace timbre {
namespace {

using Quantization = Training;

TEST_F(Quantization, Int8IsCloseToFp32WhichStaysAsItWas) {
  WriteFreshModel("init.mdl", "--arch=resnet34 --set=channels=32 --set=blocks=1,1 --set=num-mel-bins=24");
  Ok(Train("--learning-rate=1e-3", "exp"));
  EXPECT_THAT(Log("nnet-quantize exp/final.mdl scp:train/wav.scp int8.mdl"),
              testing::AllOf(HasSubstr("on 18 utterances. On 6 others, the cosine with fp32 is"),
                             Not(HasSubstr("--min-cosine"))));
  Ok("for p in fp32 int8; do nnet-extract-xvector --precision=$p int8.mdl scp:valid/wav.scp ark:$p.ark; done");
  EXPECT_GT(LowestCosine("ark:fp32.ark", "ark:int8.ark"), 0.995);
  EXPECT_NE(Get("fp32.ark"), Get("int8.ark"));
  EXPECT_EQ(Ok("nnet-extract-xvector --precision=fp32 exp/final.mdl scp:valid/wav.scp ark:-"), Get("fp32.ark"));
  EXPECT_THAT(Fails("nnet-quantize --min-cosine=1 exp/final.mdl scp:train/wav.scp failed.mdl"),
              HasSubstr("below --min-cosine"));
  EXPECT_FALSE(Exists("failed.mdl"));
}

TEST_F(Quantization, RefusesToCalibrateOnNoise) {
  Random random("noise");
  Wave noise{Vector(32000), 16000};
  AddGaussianNoise(noise.samples, 1000, random);
  WriteWav("noise.wav", noise);
  EXPECT_THAT(Fails("sed 's/ .*/ noise.wav/' train/wav.scp | nnet-quantize init.mdl scp:- int8.mdl"),
              HasSubstr("little or no speech"));
  EXPECT_FALSE(Exists("int8.mdl"));
}

TEST_F(Quantization, TakesTheNextItemInPlaceOfABadOne) {
  Ok("sed '1~6s/ .*/ absent.wav/' train/wav.scp >some.scp");
  EXPECT_THAT(Log("nnet-quantize --skip-bad=true --seconds=16 init.mdl scp:some.scp int8.mdl"),
              HasSubstr("on 3 utterances. On 1 others"));
}

TEST_F(Quantization, NeedsCalibrationWhichNewWeightsDrop) {
  WriteFreshModel("init.mdl", "--arch=xvector --set=channels=64 --set=pooled-channels=64");
  const auto refusal = [](const std::string& model) {
    return Fails(Format("nnet-extract-xvector --precision=int8 {} scp:valid/wav.scp ark:x.ark", model));
  };
  EXPECT_THAT(refusal("init.mdl"), HasSubstr("nnet-quantize"));
  EXPECT_THAT(Fails("head -n 3 train/wav.scp | nnet-quantize init.mdl scp:- int8.mdl"),
              HasSubstr("at least 4 utterances"));
  EXPECT_THAT(Ok("nnet-quantize init.mdl scp:train/wav.scp int8.mdl; nnet-info int8.mdl"), HasSubstr("int8_layers"));
  EXPECT_THAT(Log(Train("", "exp", "int8.mdl train")), HasSubstr("nnet-quantize"));
  EXPECT_THAT(refusal("exp/final.mdl"), HasSubstr("nnet-quantize"));
  EXPECT_THAT(Log("nnet-average int8.mdl int8.mdl mean.mdl"), HasSubstr("nnet-quantize"));
  EXPECT_THAT(refusal("mean.mdl"), HasSubstr("nnet-quantize"));
}

}  // namespace
}  // namespace timbre
