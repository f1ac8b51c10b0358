// An x-vector network and a PLDA that real Kaldi trains, as its recipe for VoxCeleb does but smaller.
#include "base/format.h"
#include "support/samples.h"
#include "support/sandbox.h"
#include "support/speakers.h"

namespace timbre {
namespace {

// What Kaldi's xconfig_to_configs.py writes for the recipe's layers.
std::string NetworkLines() {
  std::string text = "input-node name=input dim=30\n";
  const auto add = [&](const std::string& name, const std::string& type, const std::string& input) {
    text += Format("component name={0} type={1}\ncomponent-node name={0} component={0} input={2}\n", name, type, input);
  };
  const auto layer = [&](const std::string& name, const std::string& input, int inputs, int outputs) {
    add(name + ".affine",
        Format("NaturalGradientAffineComponent input-dim={} output-dim={} max-change=0.75", inputs, outputs), input);
    add(name + ".relu", Format("RectifiedLinearComponent dim={} self-repair-scale=1e-05", outputs), name + ".affine");
    add(name + ".batchnorm", Format("BatchNormComponent dim={} target-rms={}", outputs, name == "tdnn2" ? 0.5 : 1),
        name + ".relu");
  };
  layer("tdnn1", "Append(Offset(input, -2), Offset(input, -1), input, Offset(input, 1), Offset(input, 2))", 150, 64);
  layer("tdnn2", "Append(Offset(tdnn1.batchnorm, -2), tdnn1.batchnorm, Offset(tdnn1.batchnorm, 2))", 192, 64);
  layer("tdnn3", "Append(Offset(tdnn2.batchnorm, -3), tdnn2.batchnorm, Offset(tdnn2.batchnorm, 3))", 192, 64);
  layer("tdnn4", "tdnn3.batchnorm", 64, 64);
  layer("tdnn5", "tdnn4.batchnorm", 64, 100);
  add("stats-extraction-0-10000",
      "StatisticsExtractionComponent input-dim=100 input-period=1 output-period=1 include-variance=true",
      "tdnn5.batchnorm");
  add("stats-pooling-0-10000",
      "StatisticsPoolingComponent input-dim=201 input-period=1 left-context=0 right-context=10000 "
      "num-log-count-features=0 output-stddevs=true",
      "stats-extraction-0-10000");
  layer("tdnn6", "Round(stats-pooling-0-10000, 1)", 200, 24);
  layer("tdnn7", "tdnn6.batchnorm", 24, 24);
  add("output.affine", "NaturalGradientAffineComponent input-dim=24 output-dim=16", "tdnn7.batchnorm");
  add("output.log-softmax", "LogSoftmaxComponent dim=16", "output.affine");
  return text + "output-node name=output input=output.log-softmax objective=linear\n";
}

class KaldiXvector : public Sandbox {
 protected:
  void SetUp() override {
    if (RealSpeech().empty()) GTEST_SKIP() << kNoRealSpeech;
    Put("nnet.config", NetworkLines());
    Ok("export speech=" + RealSpeech() + R"(; PATH=$PATH:$KALDI; mkdir -p conf exp/nnet data wav
      printf '%s\n' '--frame-length=25 # the default' --{high-freq=7600,num-mel-bins=30,num-ceps=30,snip-edges=false,dither=0} >conf/mfcc.conf
      printf '%s\n' --vad-{energy-threshold=5.5,energy-mean-scale=0.5,proportion-threshold=0.12,frames-context=2} >conf/vad.conf
      echo 'output-node name=output input=tdnn6.affine' >exp/nnet/extract.config; echo 10000 >exp/nnet/max_chunk_size
      awk 'NR <= 320 && NR % 4 == 0 { print $1, ENVIRON["speech"] "/" $2 }' "$speech/train/wav.scp" >source.scp
      awk '{ print $1, "wav/" $1 ".wav" }' source.scp >data/wav.scp; decode-audio scp:source.scp scp:data/wav.scp
      awk 'NR <= 320 && NR % 4 == 0 { print $1, $2 }' "$speech/train/utt2spk" >data/utt2spk; fix-data-dir data
      { head -c 40 wav/$(ls wav | head -1); printf '\377\377\377\377'; tail -qc +45 wav/*; } |
        augment-wav --volume-db=-1,-1 - long.wav
      { cat data/wav.scp; echo long long.wav; } >all.scp
      compute-mfcc-feats --config=conf/mfcc.conf scp:all.scp ark:mfcc.ark
      $KALDI/compute-vad --config=conf/vad.conf ark:mfcc.ark ark:vad.ark
      $KALDI/apply-cmvn-sliding --norm-vars=false --center=true --cmn-window=300 ark:mfcc.ark ark:- |
        $KALDI/select-voiced-frames ark:- ark:vad.ark ark:voiced.ark
      awk '{ print $1, 0, 0, 0, 50, int((NR - 1) / 5) }' data/utt2spk >ranges
      nnet3-xvector-get-egs --num-pdfs=16 ranges ark:voiced.ark ark:egs.ark; nnet3-init nnet.config 0.raw
      nnet3-train --use-gpu=no 0.raw 'ark:nnet3-merge-egs --minibatch-size=16 ark:egs.ark ark:- |' exp/nnet/final.raw
      nnet3-xvector-compute --use-gpu=no --min-chunk-size=25 --chunk-size=10000 \
        'nnet3-copy --nnet-config=exp/nnet/extract.config exp/nnet/final.raw - |' ark:voiced.ark ark:theirs.ark)");
  }

  // Less their mean, since the embeddings of a network that is hardly trained are much alike.
  static void ExpectKaldisEmbeddings(const std::string& model_and_input) {
    Ok("nnet-extract-xvector --precision=fp32 " + model_and_input +
       " ark:ours.ark; mean-vector ark:theirs.ark mean.vec; for x in ours theirs; do transform-vectors --mean=mean.vec "
       "ark:$x.ark ark:$x.centred; done");
    EXPECT_GT(LowestCosine("ark:ours.centred", "ark:theirs.centred"), 0.9999) << model_and_input;
  }
};

TEST_F(KaldiXvector, GivesKaldisEmbeddingsFromAudioOrFeatures) {
  ASSERT_GT(ReadMatrices("ark:voiced.ark").at("long").Rows(), 10000);
  ExpectKaldisEmbeddings("exp/nnet scp:all.scp");
  Ok("nnet-import exp/nnet/final.raw x.mdl; mkdir text; cp conf/* text; $KALDI/nnet3-copy --binary=false "
     "exp/nnet/final.raw text/final.raw");
  ExpectKaldisEmbeddings("x.mdl ark:mfcc.ark");
  ExpectKaldisEmbeddings("text ark:mfcc.ark");
  EXPECT_THAT(Fails("nnet-extract-xvector x.mdl ark:voiced.ark ark:twice.ark"), HasSubstr("seem to be normalised"));
  EXPECT_THAT(Fails("rm {text,conf}/vad.conf; nnet-import text y.mdl"), HasSubstr("vad.conf is neither"));
  EXPECT_THAT(Fails("truncate -s -5000 exp/nnet/final.raw; nnet-import exp/nnet y.mdl"), HasSubstr("final.raw"));
}

TEST_F(KaldiXvector, GivesKaldisScoresWithItsPldaAndDeploysThat) {
  WriteAllPairs("data/utt2spk", "trials");
  Ok(R"(PATH=$PATH:$KALDI; ivector-mean ark:theirs.ark mean.vec
    centred='ivector-subtract-global-mean mean.vec ark:theirs.ark ark:-'
    $KALDI/copy-vector ark:theirs.ark ark,t:- | grep -v ^long >train.ark
    ivector-compute-lda --dim=10 'ark:ivector-subtract-global-mean mean.vec ark:train.ark ark:- |' ark:data/utt2spk transform.mat
    $centred | transform-vec transform.mat ark:- ark:- | ivector-normalize-length ark:- ark:ready.ark
    ivector-compute-plda ark:data/spk2utt ark:ready.ark plda
    cut -d ' ' -f 1,2 trials | ivector-plda-scoring plda ark:ready.ark ark:ready.ark - theirs
    mkdir -p exp/xvector_nnet_1a/xvectors_train data/test; cp exp/nnet/* exp/xvector_nnet_1a
    cp mean.vec transform.mat plda exp/xvector_nnet_1a/xvectors_train; cp data/wav.scp trials data/test)");
  Put("page.sh", CommandsIn("docs/moving.md"));
  Ok("sed -i 's|data/dev deploy.mdl|data page.mdl --false-accept-rate=0.05|' page.sh; bash -e page.sh; test -s "
     "page.mdl");
  EXPECT_LT(LargestScoreError("scores", "theirs"), 1e-2);

  const std::string deploy =
      "nnet-deploy --precision=fp32 --matched-audio --false-accept-rate=0.05 --plda=plda --mean=mean.vec ";
  Ok(deploy + R"(--transform=transform.mat exp/nnet data deploy.mdl
    nnet-extract-xvector --precision=fp32 deploy.mdl scp:data/wav.scp ark:speech.ark
    score-deployed deploy.mdl trials ark:speech.ark ark:speech.ark deployed
    transform-vectors --mean=mean.vec --transform=transform.mat --length=root-of-dim ark:speech.ark ark:ready.ark
    score-plda plda trials ark:ready.ark ark:ready.ark plain)");
  // Calibration is a straight line, so the two lists of scores correlate fully.
  EXPECT_GT(
      std::stod(Ok("paste plain deployed | awk '{ x += $3; y += $6; xx += $3^2; yy += $6^2; xy += $3 * $6 } END { "
                   "print (xy - x * y / NR) / sqrt((xx - x^2 / NR) * (yy - y^2 / NR)) }'")),
      0.9999);
  EXPECT_THAT(Fails(deploy + "exp/nnet data other.mdl"), HasSubstr("the PLDA model has 10"));
}

}  // namespace
}  // namespace timbre
