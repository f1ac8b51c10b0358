#include "audio/decoder.h"
#include "corpus/shard_reader.h"
#include "support/training.h"
#include "table/reader.h"

namespace timbre {
namespace {

using Egs = Training;

TEST_F(Egs, HoldTheAudioAndMayMove) {
  Ok("nnet-get-egs --shard-size=10 train egs; compute-features scp:train/wav.scp ark:plain.ark");
  EXPECT_EQ(Ok("ls egs/*.ark | wc -l"), "3\n");
  Ok("cat egs/*.ark | compute-features ark:- ark:packed.ark");
  const auto packed = ReadMatrices("ark:packed.ark");
  for (const auto& [key, features] : ReadMatrices("ark:plain.ark"))
    EXPECT_EQ(MaxDifference(features.Values(), packed.at(key).Values()), 0) << key;
  Ok("rm -r train; mv egs 'moved egs';" + Train("", "exp", "init.mdl 'moved egs'"));
}

TEST_F(Egs, OfFeaturesTakeMasksButNoWaveformAugmentation) {
  Ok("compute-features --model=init.mdl --write-config=train/feats.conf scp:train/wav.scp "
     "ark,scp:f.ark,train/feats.scp");
  Ok("nnet-get-egs --input=features train egs; rm f.ark;" +
     Train("--spec-augment-probability=1", "exp", "init.mdl egs"));
  for (const char* option : {"--rirs=simulated", "--noise=synthetic", "--volume-db=3", "--telephone-probability=1"})
    EXPECT_THAT(Fails(Train(option, "other", "init.mdl egs")), HasSubstr("only to audio"));
}

TEST_F(Egs, GoOnAfterAFailureWithTheFinishedShards) {
  Ok("nnet-get-egs --shard-size=5 train whole; last=train/$(sed -n '$s/ .*//p' whole/shard-00004.scp).wav; mv $last "
     "lost;"
     "! nnet-get-egs --shard-size=5 train egs; mv lost $last");
  EXPECT_THAT(Fails(Train("", "exp", "init.mdl egs")), HasSubstr("unfinished"));
  EXPECT_THAT(Log("nnet-get-egs --shard-size=5 train egs"), HasSubstr("after 4 finished shards"));
  Ok("diff -r whole egs; truncate -s 1000 egs/shard-00001.ark");
  EXPECT_THAT(Fails(Train("", "exp", "init.mdl egs")), HasSubstr("shard-00001.ark\" is cut short"));
}

TEST_F(Egs, FromAnArrayOfJobsAreThoseOfOneRun) {
  const std::string pack = "nnet-get-egs --shard-size=5 train ";
  EXPECT_THAT(Fails(pack + "egs --num-jobs=2 --job=1"), HasSubstr("Run --job=0 first"));
  Ok(pack + "whole");
  // The second round replaces finished egs, and has more jobs than shards.
  for (const int jobs : {2, 7}) {
    EXPECT_THAT(Log(Format(R"("$ROOT/utils/run_shards.sh" run_local.sh pack {} {} egs)", jobs, pack)),
                HasSubstr("after 5 finished shards"));
    Ok("diff -r whole egs");
  }
}

TEST_F(Egs, GiveTheChunksOfTheirFilesWithOrWithoutBlockChecksums) {
  Ok("nnet-get-egs train egs");
  const DataDir egs = DataDir::Read("egs", InputKind::kAudio);
  const auto expect_files = [&] {
    const ShardReader reader;
    for (const Utterance& utterance : egs.utterances) {
      EXPECT_EQ(reader.Open(egs, utterance)->read(4001, 5000),
                Decoder(ReadObject<AudioSource>("train/" + utterance.key + ".wav"), {}).Read(4001, 5000).samples);
    }
  };
  expect_files();
  Ok("mv egs/shard-00000.blocks blocks");
  expect_files();

  const Utterance& damaged = egs.utterances[3];
  Ok(Format("mv blocks egs/shard-00000.blocks; printf damage | dd of=egs/shard-00000.ark bs=1 seek={} conv=notrunc",
            damaged.offset + 17'000));
  EXPECT_THAT(ErrorOf([&] { ShardReader().Open(egs, damaged)->read(4001, 5000); }), HasSubstr("checksum"));
}

TEST_F(Egs, TakeM4aAndLeaveOutBadAudioOnRequest) {
  Ok("ffmpeg -i train/s0-0.wav -ar 48000 a.m4a; sed -i 's/^s0-0 .*/s0-0 a.m4a/' train/wav.scp; echo junk "
     ">train/s1-1.wav");
  EXPECT_THAT(Fails("nnet-get-egs train egs"), HasSubstr("\"s1-1\""));
  Ok("nnet-get-egs --skip-bad=true --sample-frequency=16000 train egs; grep -q ^s0-0 egs/utt2spk");
  EXPECT_THAT(Log(Train("", "exp", "init.mdl egs")), HasSubstr("23 utterances"));
}

TEST_F(Egs, StayWholeUntilTheirReplacementIs) {
  Ok("nnet-get-egs --shard-size=5 train egs; cp -r egs before; mv train/s1-1.wav lost; ! nnet-get-egs train egs");
  Ok("diff -r -x .next before egs; mv lost train/s1-1.wav");
  Ok("nnet-get-egs train egs; nnet-get-egs train fresh; diff -r fresh egs");
}

}  // namespace
}  // namespace timbre
