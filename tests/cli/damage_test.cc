// No slip costs a file, and no damaged or stale file gives a result.
#include "base/random.h"
#include "base/text.h"
#include "decide/gallery.h"
#include "graph/model.h"
#include "support/deployed.h"

namespace timbre {
namespace {

void FlipBit(const std::string& path, size_t bit) {
  std::string bytes = Get(path);
  bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ (1 << bit % 8));
  Put(path, bytes);
}

class Slips : public Sandbox {
 protected:
  void SetUp() override {
    WriteVoices("d", 3, 2);
    WriteFreshModel("m.mdl");
    Ok("nnet-extract-xvector m.mdl scp:d/wav.scp ark,scp:x.ark,x.scp; make-trials d trials; score-cosine trials "
       "ark:x.ark ark:x.ark scores");
  }
};

TEST_F(Slips, AnOutputThatIsAnInputOrAnotherKindOfFileIsKept) {
  Ok("for n in 1 2 3; do cp m.mdl epoch-$n.mdl; done; compute-features scp:d/wav.scp ark:feats.ark; cp trials other");
  for (const auto& [file, command] : {std::pair("epoch-3.mdl", "nnet-average epoch-*.mdl"),
                                      {"d/s0-1.wav", "diarize m.mdl d/s0-0.wav d/s0-1.wav"},
                                      {"d/s0-1.wav", "augment-wav --volume-db=-6,-6 d/s0-0.wav d/s0-1.wav"},
                                      {"d/s0-0.wav", "decode-audio scp:d/wav.scp scp:d/wav.scp"},
                                      {"d/wav.scp", "nnet-extract-xvector m.mdl scp:d/wav.scp ark,scp:y.ark,d/wav.scp"},
                                      {"m.mdl", "nnet-export-onnx m.mdl ./m.mdl"},
                                      {"other", "score-cosine trials ark:x.ark ark:x.ark other"},
                                      {"feats.ark", "copy-vector ark:x.ark ark:feats.ark"},
                                      {"x.ark", "head -1 x.scp | copy-vector scp:- ark:x.ark"},
                                      {"x.ark", "transform-vectors ark:- ark:x.ark <x.ark"},
                                      {"x.ark", "ln -s x.ark link; copy-vector ark:x.ark ark:link"}}) {
    const std::string before = Get(file);
    EXPECT_THAT(Fails(command), HasSubstr("--overwrite"));
    EXPECT_EQ(Get(file), before) << command;
  }
  Ok("for again in 1 2; do nnet-average epoch-*.mdl mean.mdl; augment-wav --volume-db=-6,-6 d/s0-0.wav quiet.wav; "
     "done");
  EXPECT_EQ(Ok("head -1 x.scp | copy-vector --overwrite scp:- ark:x.ark; copy-vector ark:x.ark ark,t:- | wc -l"),
            "1\n");
}

TEST_F(Slips, AnIndexOfAnArchiveThatWasWrittenAgainIsRefusedButOneThatRenamesIsNot) {
  Ok("sed 's/^/copy-/' x.scp >renamed.scp; copy-vector scp:renamed.scp ark:/dev/null");
  Ok("tac d/wav.scp | nnet-extract-xvector m.mdl scp:- ark:x.ark; cp x.scp newer.scp");
  for (const char* list : {"x.scp", "renamed.scp", "newer.scp", "'cat x.scp |'"}) {
    EXPECT_THAT(Fails(Format("copy-vector scp:{} ark:/dev/null", list)), HasSubstr("written again"));
    EXPECT_THAT(
        Fails(Format("select-voiced-frames ark:<(echo $(cut -d ' ' -f 1 {0} | head -1) [ 1 ]) scp:{0} ark:/dev/null",
                     list[0] == '\'' ? "x.scp" : list)),
        HasSubstr("written again"));
  }
  Ok(R"(echo 'a [ 1 ]' | copy-feats ark:- ark,scp:f.ark,f.scp; touch -d yesterday f.scp; feat-to-len scp:f.scp
        echo 'b [ 2 ]' | copy-feats ark:- ark:f.ark)");
  EXPECT_THAT(Fails("feat-to-len scp:f.scp"), HasSubstr("written again"));
}

TEST_F(Slips, NoToolWritesAKeyOrANameThatCannotBeReadBack) {
  for (const std::string& lines : {std::string("a\1b d/s0-0.wav\n"), std::string(5000, 'k') + " d/s0-0.wav\n",
                                   std::string("a d/s0-0.wav\na d/s0-1.wav\n")}) {
    Put("odd.scp", lines);
    EXPECT_THAT(Fails("compute-features scp:odd.scp ark:y.ark"), HasSubstr("the key"));
    EXPECT_THAT(Fails("nnet-extract-xvector m.mdl scp:odd.scp npy:y.npy,keys"), HasSubstr("the key"));
  }
  EXPECT_THAT(Fails("copy-vector ark:x.ark ark:run:1", 2), HasSubstr("could not be read back"));
  EXPECT_THAT(Fails("{ head -1 x.scp; echo b absent; } | copy-vector scp:- ark,t:- | mean-vector ark:- mean"),
              HasSubstr("is incomplete"));
  // One speaker's line in spk2utt passes 16 MiB.
  Ok(R"(mkdir big; seq -f '%04000g x.wav' 4300 >big/wav.scp; sed 's/ .*/ s/' big/wav.scp >big/utt2spk; fix-data-dir big; validate-data-dir big)");
}

TEST_F(Slips, AnyWhiteSpaceInANameStillGivesRttmOfTenFields) {
  Ok("cp d/s0-0.wav ';;a b\tc\u00a0d\u202fe\u3000f\u2028g;;h.wav'; diarize m.mdl ./';;a'* found.rttm; compute-der "
     "found.rttm found.rttm");
  EXPECT_THAT(Get("found.rttm"), testing::StartsWith("SPEAKER _;;a_b_c_d_e_f_g;;h 1 "));
}

TEST_F(Slips, ADirectoryThatIsChangedInPlaceSurvivesAKillAtAnyRename) {
  for (const char* arguments : {"--rest=rest in in", "--rest=in in part"}) {
    const std::string start = "rm -rf t; mkdir t; cp -r d t/in; cd t;";
    const std::string subset = Format("subset-data-dir --num-speakers=1 {}", arguments);
    Ok(start + subset + "; cd ..; rm -rf unbroken; mv t unbroken");
    int kills = 0;
    while (Shell(Format("{} KILL_AT_RENAME={} LD_PRELOAD=$TIMBRE_BIN/../lib/kill-at-rename.so {}; exit", start,
                        kills + 1, subset))
                   .status != 0 &&
           kills < 20) {
      Ok("cd t;" + subset + "; diff -r -x .backup ../unbroken .");
      ++kills;
    }
    EXPECT_GE(kills, 6);
  }
}

TEST_F(Slips, FeaturesOfAnotherFrontEndAreRefusedWithNoConfigBesideThem) {
  Ok("compute-features --num-mel-bins=24 --high-freq=4000 scp:d/wav.scp ark,scp:f.ark,f.scp");
  for (const char* table : {"ark:f.ark", "scp:f.scp"})
    EXPECT_THAT(Fails(Format("nnet-extract-xvector m.mdl {} ark:y.ark", table)), HasSubstr("high-freq"));
}

TEST_F(Slips, AFlippedBitInAShardIsRefusedByEveryReader) {
  Ok("nnet-get-egs d egs; cp egs/shard-00000.ark good.ark");
  const size_t bits = 8 * Get("good.ark").size();
  for (const size_t bit : {size_t{1}, bits / 2, bits - 1}) {
    Ok("cp good.ark egs/shard-00000.ark");
    FlipBit("egs/shard-00000.ark", bit);
    for (const char* command : {"compute-features ark:egs/shard-00000.ark ark:/dev/null",
                                "cd egs; decode-audio scp:shard-00000.scp ark:/dev/null"})
      EXPECT_THAT(Fails(command), testing::AnyOf(HasSubstr("checksum"), HasSubstr("written again")));
  }
  EXPECT_THAT(Fails("nnet-train --device=cpu --batch-size=2 --chunk-frames=300 m.mdl egs exp"), HasSubstr("checksum"));
  EXPECT_THAT(Fails("rm egs/*.sums; nnet-train m.mdl egs other-exp"), HasSubstr("shard-00000.sums"));
}

TEST_F(Slips, PackingGoesOnOnlyFromShardsWhoseAudioIsUnchanged) {
  const std::string pack = "nnet-get-egs --num-threads=1 --shard-size=2 d ";
  Ok(pack + "first; cut -d ' ' -f 1 first/shard-*.scp >order");
  const auto file = [](int line) { return Format("d/$(sed -n {}p order).wav", line); };
  Fails(Format("mv {} away.wav; {} egs", file(6), pack));
  EXPECT_THAT(Ok(Format("mv away.wav {}; cp {} {}; {} egs 2>&1", file(6), file(1), file(3), pack)),
              HasSubstr("after 1 finished"));
  Ok(pack + "fresh; diff -r egs fresh");
}

TEST_F(Deployed, AnyFlippedBitInAModelAChainOrAGalleryIsRefused) {
  Ok("enroll-speakers deploy.mdl dev gallery");
  Random random("bits");
  for (const std::string file : {"final.mdl", "deploy.mdl", "gallery"}) {
    const std::string good = Get(file);
    const size_t header = good.find("}}") + 2;
    for (int trial = 0; trial < 150; ++trial) {
      // A third each where the checksum stands, in the header, and anywhere.
      const size_t bit = random.Below(8 * std::array{size_t{100}, header, good.size()}[trial % 3]);
      Put("bad", good);
      FlipBit("bad", bit);
      EXPECT_NE(
          ErrorOf([&] { file == "gallery" ? void(Gallery::Read(Input("bad"))) : void(Model::ReadNetwork("bad")); }), "")
          << file << " " << bit;
    }
  }
  Ok(R"(cp "$ROOT"/tests/stored/v2/exp/checkpoint.ckpt old.ckpt; nnet-info old.ckpt)");
  FlipBit("old.ckpt", 8 * (Get("old.ckpt").size() - 4));
  EXPECT_THAT(Fails("verify-speaker old.ckpt dev/s100-0.wav dev/s100-1.wav"), HasSubstr("checksum"));
}

TEST_F(Deployed, StoredEmbeddingsDecideOnlyIfTheyAreKnownToBeOfSpeech) {
  Ok(R"(nnet-extract-xvector deploy.mdl scp:dev/wav.scp ark,scp:x.ark,x.scp; make-trials dev trials; get-utt2dur dev
        nnet-extract-xvector --detect-speech=false deploy.mdl scp:dev/wav.scp ark,scp:whole.ark,whole.scp
        compute-features --model=deploy.mdl scp:dev/wav.scp ark:- | nnet-extract-xvector deploy.mdl ark:- ark:feats.ark
        { head -1 x.scp; tail -n +2 whole.scp; } >mixed.scp; cp x.ark moved.ark; transform-vectors ark:x.ark ark:changed.ark
        enroll-speakers --utt2spk=dev/utt2spk deploy.mdl ark:x.ark gallery)");
  for (const char* tool :
       {"score-deployed --durations=dev/utt2dur deploy.mdl trials $t $t -", "identify-speaker deploy.mdl gallery $t"}) {
    Ok(Format("t=ark:x.ark; {}", tool));
    for (const char* table : {"ark:whole.ark", "ark:feats.ark", "scp:mixed.scp", "ark:moved.ark"}) {
      EXPECT_THAT(Fails(Format("t={}; {}", table, tool)), HasSubstr("--allow-whole-audio"));
      Ok(Format("t={}; {} --allow-whole-audio", table, tool));
    }
    EXPECT_THAT(Fails(Format("t=ark:changed.ark; {}", tool)), HasSubstr("transform-vectors"));
  }
}

}  // namespace
}  // namespace timbre
