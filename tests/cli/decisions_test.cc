// deploy.mdl and verification.
#include <timbre/embedder.h>
#include <timbre/timbre.h>

#include <regex>

#include "audio/codecs.h"
#include "audio/effects.h"
#include "audio/resample.h"
#include "audio/synthetic_voice.h"
#include "backend/vectors/cosine.h"
#include "base/format.h"
#include "graph/model.h"
#include "support/deployed.h"
#include "support/speakers.h"

namespace timbre {
namespace {

using testing::AllOf;
using testing::EndsWith;

TEST_F(Deployed, ScoresAlikeInEveryWay) {
  WriteAllPairs("dev/utt2spk", "trials");
  Ok("nnet-extract-xvector --precision=fp32 deploy.mdl scp:dev/wav.scp ark:x.ark");
  for (const char* options :
       {"--scoring=plda --lda-dim=10 --qualities=magnitude,cohort-mean --cohort-size=30 --cohort-top=10",
        "--train-vectors='ark:nnet-extract-xvector final.mdl scp:train/wav.scp ark:- |' --cohort-size=-1", ""}) {
    // Stored embeddings do not show their bandwidth, so this takes chains with one threshold for all.
    Ok(
        Format("nnet-deploy --overwrite --precision=fp32 --matched-audio --false-accept-rate=0.125 {} final.mdl train "
               "dev deploy.mdl",
               options));
    Model model = Model::Read("deploy.mdl");
    model.chain = std::regex_replace(model.chain, std::regex(R"("margins":\{[^}]*\})"),
                                     R"("margins":{"narrow":0,"medium":0,"wide":0})");
    model.Write("deploy.mdl");
    const std::string info = Ok("nnet-info deploy.mdl");
    EXPECT_THAT(info, HasSubstr("num_classes: 0"));
    const double threshold = NumberAfter(info, "chain.threshold:");
    Ok("score-deployed deploy.mdl trials ark:x.ark ark:x.ark scores");

    const Embedder embedder("deploy.mdl", {"--precision=fp32"});
    for (const char* other : {"s100-1", "s101-0", "s105-2"}) {
      const double score = NumberAfter(Get("scores"), Format("s100-0 {} ", other));
      const std::string said =
          Ok(Format("verify-speaker --precision=fp32 deploy.mdl dev/s100-0.wav dev/{}.wav", other));
      EXPECT_NEAR(std::stod(said), score, 1e-3);
      EXPECT_THAT(said, EndsWith(score >= threshold ? " accept\n" : " reject\n"));
      const Verdict verdict = embedder.VerifyFiles("dev/s100-0.wav", Format("dev/{}.wav", other));
      EXPECT_NEAR(verdict.score, score, 1e-3);
      EXPECT_EQ(verdict.accepted, score >= threshold);
    }
    const Vector a = embedder.EmbedFile("dev/s100-0.wav");
    const Vector b = embedder.EmbedFile("dev/s101-0.wav");
    EXPECT_NEAR(embedder.Compare(a, 1.1, b, 1.1).score, NumberAfter(Get("scores"), "s100-0 s101-0 "), 1e-3);
    EXPECT_THAT(ErrorOf([&] { embedder.Compare(a, 2, UnitLength(b), 2); }), HasSubstr("--normalize-length"));
    EXPECT_THAT(ErrorOf([&] { embedder.Compare(a, 2, b, 0.2); }), HasSubstr("too little speech"));
  }
  EXPECT_THAT(Fails("score-deployed --allow-whole-audio deploy.mdl trials ark:- ark:- - < <(transform-vectors "
                    "--length=one ark:x.ark ark:-)"),
              HasSubstr("length"));
  for (const std::string name : {"deploy.mdl", "final.mdl"}) {
    TimbreModel* model = timbre_load(name.c_str(), nullptr);
    double score = 0;
    int decision = 9;
    EXPECT_EQ(timbre_verify_files(model, "dev/s100-0.wav", "dev/s100-1.wav", &score, &decision), 0);
    const std::string said = Ok(Format("verify-speaker {} dev/s100-0.wav dev/s100-1.wav", name));
    EXPECT_EQ(said, Format("{:.4f}{}\n", score, std::array{"", " reject", " accept"}.at(decision + 1)));
    EXPECT_EQ(decision == -1, name == "final.mdl");
    timbre_free(model);
  }
}

TEST_F(Deployed, SaysItsRateAndGivesARejectAsAStatusIfAsked) {
  const std::string same = " deploy.mdl dev/s100-0.wav dev/s100-0.wav";
  EXPECT_THAT(Shell("verify-speaker" + same).err, HasSubstr("false-accept rate of 12.5%"));
  EXPECT_EQ(NumberAfter(Ok("verify-speaker --json" + same), "false_accept_rate\":"), 0.125);
  EXPECT_THAT(Ok("verify-speaker --exit-code" + same), EndsWith(" accept\n"));
  EXPECT_THAT(Ok("verify-speaker --threshold=1e6" + same), EndsWith(" reject\n"));
  const Outcome rejected = Shell("verify-speaker --exit-code --threshold=1e6" + same);
  EXPECT_EQ(rejected.status, 3);
  EXPECT_THAT(rejected.out, EndsWith(" reject\n"));
  EXPECT_THAT(rejected.err, Not(HasSubstr("rate")));
  EXPECT_THAT(Fails("verify-speaker --exit-code final.mdl dev/s100-0.wav dev/s100-0.wav", 2), HasSubstr("--threshold"));
}

TEST_F(Deployed, SoundsWithNoSpeechGetNoDecisionAndAreNotEnrolled) {
  Random random("sounds");
  Wave hiss{ColouredNoise(64000, random), 16000};
  SetPower(hiss.samples, 1e4);
  Wave beeps = Tone(2000, 4);
  for (size_t i = 0; i < beeps.samples.size(); ++i)
    beeps.samples[i] = beeps.samples[i] * (i / 4000 % 2) + hiss.samples[i] / 10;
  const Embedder embedder("deploy.mdl");
  for (const Wave& sound : {hiss, beeps, Tone(50, 4), Tone(440, 4), Tone(440, 4, 16000, 0)}) {
    WriteWav("sound.wav", sound);
    const Outcome outcome = Shell("verify-speaker deploy.mdl sound.wav sound.wav");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr("sound.wav: too little speech: found 0.00 s"));
    EXPECT_THAT(Fails("enroll-speakers --speaker=x final.mdl sound.wav g"), HasSubstr("too little speech"));
    EXPECT_THAT(ErrorOf([&] { embedder.VerifyFiles("dev/s100-0.wav", "sound.wav"); }), HasSubstr("too little speech"));
  }
  EXPECT_FALSE(Exists("g"));
  WriteWav("short.wav", SynthesizeVoice(1, 1, 1, 0.4));
  EXPECT_THAT(Fails("verify-speaker deploy.mdl dev/s100-0.wav short.wav"),
              HasSubstr("found 0.40 s, and it takes 0.50 s"));
  EXPECT_THAT(Fails("verify-speaker --detect-speech=false deploy.mdl sound.wav sound.wav"), HasSubstr("sound.wav"));
  EXPECT_THAT(Fails("verify-speaker --detect-speech=false deploy.mdl short.wav short.wav"),
              HasSubstr("detect-speech: true -> false"));
}

TEST_F(Deployed, NoiseAroundSpeechIsNeitherEmbeddedNorCounted) {
  Wave padded = SynthesizeVoice(1, 1, 1, 4);
  WriteWav("plain.wav", padded);
  Random random("padding");
  Vector noise = ColouredNoise(320000, random);
  SetPower(noise, 1e-4 * Power(padded.samples));
  noise.insert(noise.begin() + 160000, padded.samples.begin(), padded.samples.end());
  WriteWav("padded.wav", {noise, 16000});
  const auto distance = [](const std::string& options) {
    return 1 - NumberAfter(Ok(Format("verify-speaker --json {} final.mdl plain.wav padded.wav", options)), "score\":");
  };
  EXPECT_LT(distance(""), distance("--detect-speech=false") / 10);
  Ok("enroll-speakers --speaker=x deploy.mdl padded.wav g");
  EXPECT_NEAR(NumberAfter(Ok("enroll-speakers --list g"), "x 1 "), 4, 0.5);
}

TEST_F(Deployed, TheRateHoldsForNewSpeakersInEveryCondition) {
  WriteVoices("new", 20, 2, 200);
  const std::string table = Ok("evaluate-decisions deploy.mdl new");
  for (const char* row : {"as it is  ", "mu-law  ", "GSM", "MP3", "1 s", "padded", "room", "noise", "against mu-law"}) {
    const std::string rest = table.substr(table.find(row));
    EXPECT_LE(std::stod(rest.substr(rest.find('|') + 1)), 12.5) << row;
  }
  // The first row is what verify-speaker decides.
  WriteVoices("few", 3, 2, 300);
  WriteAllPairs("few/utt2spk", "trials");
  Ok("nnet-deploy --false-accept-rate=0.45 final.mdl dev loose.mdl");
  const std::string said =
      Ok("while read -r a b kind; do echo $kind $(verify-speaker loose.mdl few/$a.wav few/$b.wav | cut -d ' ' -f 2); "
         "done <trials");
  const auto count = [&](const std::string& line) {
    const std::regex pattern("(^|\n)" + line);
    return static_cast<double>(std::distance(std::sregex_iterator(said.begin(), said.end(), pattern), {}));
  };
  EXPECT_GT(count("target accept") + count("nontarget accept"), 0);
  EXPECT_THAT(Ok("evaluate-decisions loose.mdl few | tr -d ' '"),
              HasSubstr(Format("|asitis|{:.2f}%|{:.2f}%|0.00%|", 100 * count("nontarget accept") / 12,
                               100 * count("target reject") / 3)));
  EXPECT_THAT(Ok("evaluate-decisions --utterances=8 loose.mdl few 2>&1"), HasSubstr("raise --utterances"));
  EXPECT_THAT(Fails("evaluate-decisions final.mdl few"), HasSubstr("no threshold"));
}

TEST_F(Deployed, AudioOfABandThatTheThresholdDoesNotKnowGetsNoDecisionWhateverItsHeaderSays) {
  const Wave voice = SynthesizeVoice(100, 0, 0, 2);
  WriteWav("muffled.wav", {ConvertRate(ConvertRate(voice.samples, 16000, 4000), 4000, 48000), 48000});
  WriteWav("call.wav", {ConvertRate(SimulateCodec(voice, LossyCodec::kMuLaw).samples, 8000, 16000), 16000});
  EXPECT_THAT(Fails("verify-speaker deploy.mdl muffled.wav muffled.wav"),
              HasSubstr("no decision: the speech on both sides has nothing above 2.5 kHz"));
  Ok("verify-speaker deploy.mdl muffled.wav dev/s100-0.wav; verify-speaker deploy.mdl call.wav call.wav");
  Ok("enroll-speakers --speaker=x deploy.mdl muffled.wav g");
  const Outcome named = Shell("identify-speaker deploy.mdl g muffled.wav");
  EXPECT_THAT(named.out, HasSubstr("muffled.wav unknown x"));
  EXPECT_THAT(named.err, HasSubstr("nothing above 2.5 kHz"));

  // A chain of version 1 was fitted on no telephone speech.
  Ok(R"(cp "$ROOT"/tests/stored/backend/cosine.mdl old.mdl)");
  EXPECT_THAT(Fails("verify-speaker old.mdl call.wav call.wav"), HasSubstr("nothing above 4.5 kHz"));
  EXPECT_THAT(Ok("verify-speaker --threshold=-100 old.mdl call.wav call.wav"), EndsWith(" accept\n"));
}

TEST_F(Deployed, NoRowOfItStandsForOneSpeaker) {
  EXPECT_THAT(Model::Read("deploy.mdl").chain_tensors,
              testing::Each(testing::Key(Not(testing::AnyOf("mean", "cohort")))));
  WriteVoices("many", 60, 1, 400);
  Ok("nnet-deploy --false-accept-rate=0.125 --cohort-size=-1 --matched-audio final.mdl many dev cohort.mdl;"
     "nnet-extract-xvector deploy.mdl scp:many/wav.scp ark:x.ark");
  const TensorMap tensors = Model::Read("cohort.mdl").chain_tensors;
  const Matrix cohort(60, 16, tensors.at("cohort").values);
  for (auto [key, embedding] : ReadVectors("ark:x.ark")) {
    std::ranges::transform(embedding, tensors.at("mean").values, embedding.begin(), std::minus());
    // The row of a speaker with one utterance would have a cosine of 1.
    for (int64_t row = 0; row < cohort.Rows(); ++row) EXPECT_LT(Cosine(embedding, cohort.Row(row)), 0.9995) << key;
  }
}

TEST_F(Deployed, RefusesWhatWouldMakeItsThresholdALie) {
  EXPECT_THAT(Fails("nnet-deploy final.mdl dev out"),
              AllOf(HasSubstr("cannot support a false-accept rate of 0.01"), HasSubstr("15 speakers")));
  EXPECT_THAT(Fails("nnet-deploy --false-accept-rate=0.001 final.mdl train dev out"),
              HasSubstr("it takes 30000 non-target trials"));
  EXPECT_THAT(Fails("nnet-deploy final.mdl dev dev out"), HasSubstr("knows 8 of the held-out speakers"));
  EXPECT_THAT(Fails("nnet-deploy --scoring=plda final.mdl dev out", 2), HasSubstr("training speakers"));
  WriteFreshModel("other.mdl");
  EXPECT_THAT(Fails("nnet-deploy --train-vectors='ark:nnet-extract-xvector other.mdl scp:train/wav.scp ark:- |' "
                    "--false-accept-rate=0.125 --lda-dim=4 final.mdl train dev out"),
              HasSubstr("not what this model gives"));
  EXPECT_FALSE(Exists("out"));
  EXPECT_THAT(Fails("verify-speaker --vad=true deploy.mdl dev/s100-0.wav dev/s100-1.wav"),
              HasSubstr("vad: false -> true"));

  Model changed = Model::Read("deploy.mdl");
  changed.tensors.begin()->second.values[0] += 1;
  changed.Write("changed.mdl");
  EXPECT_THAT(Fails("verify-speaker changed.mdl dev/s100-0.wav dev/s100-1.wav"), HasSubstr("fitted to other weights"));
}

TEST_F(Deployed, EmbeddingsOfAnotherNetworkAreRefused) {
  Ok(Format("write-nnet-config {} --set=normalization=none - | nnet-init --seed=5 - other.mdl", kTinyNetwork));
  Ok("echo s100-0 s100-1 >trials; nnet-extract-xvector deploy.mdl scp:dev/wav.scp ark,scp:own.ark,own.scp;"
     "nnet-extract-xvector other.mdl scp:dev/wav.scp ark,scp:other.ark,other.scp; copy-vector scp:other.scp "
     "ark,t:copy.ark;"
     "{ head -n 1 own.scp; tail -n +2 other.scp; } >mixed.scp");
  for (const char* command :
       {"score-deployed deploy.mdl trials scp:other.scp scp:other.scp -",
        "score-deployed deploy.mdl trials ark:own.ark ark:copy.ark -",
        "score-cosine trials ark:own.ark ark:other.ark -", "score-cosine trials scp:mixed.scp scp:mixed.scp -",
        "score-cosine --cohort=ark:other.ark trials ark:own.ark ark:own.ark -",
        "enroll-speakers final.mdl scp:other.scp g"})
    EXPECT_THAT(Fails(command), HasSubstr("different networks")) << command;
  Ok("score-cosine --allow-other-network trials ark:own.ark ark:other.ark -");
  EXPECT_THAT(Shell("score-deployed deploy.mdl trials scp:own.scp scp:own.scp -").err, Not(HasSubstr("WARNING")));
  // A record says nothing of an archive that has been replaced.
  Ok("cp own.ark other.ark; score-cosine trials ark:own.ark ark:other.ark -");
  Ok("nnet-extract-xvector final.mdl scp:dev/wav.scp ark:whole.ark");
  EXPECT_THAT(Fails("score-deployed deploy.mdl trials ark:whole.ark ark:whole.ark -"),
              HasSubstr("--detect-speech=true"));
}

TEST_F(Deployed, AChainKeepsTheVoiceActivityThatItWasFittedWith) {
  Ok("nnet-extract-xvector deploy.mdl scp:dev/wav.scp ark:x.ark;"
     "nnet-deploy --vad=true --matched-audio --false-accept-rate=0.125 final.mdl dev deploy.mdl");
  const std::string score = "echo s100-0 s100-1 | score-deployed deploy.mdl - ark:x.ark ark:x.ark -";
  EXPECT_THAT(Fails(score), HasSubstr("vad: true -> false"));
  EXPECT_THAT(Ok("rm x.ark.origin;" + score + " --allow-whole-audio 2>&1"), HasSubstr("--vad=true"));
  EXPECT_THAT(Fails("verify-speaker --vad=false deploy.mdl dev/s100-0.wav dev/s100-1.wav"),
              HasSubstr("vad: true -> false"));
  Ok("enroll-speakers --vad=true final.mdl dev g; identify-speaker deploy.mdl g dev; diarize --gallery=g final.mdl "
     "dev/s100-0.wav -");
}

TEST_F(Deployed, ToolsThatChangeWeightsDropTheChainAndSaySo) {
  for (const std::string& command :
       {std::string("nnet-average deploy.mdl deploy.mdl out"),
        std::string(
            "nnet-train --num-epochs=1 --batch-size=8 --chunk-frames=20 deploy.mdl dev exp && cp exp/final.mdl out"),
        Format("nnet-init --from=deploy.mdl <(write-nnet-config {} -) out", kTinyNetwork)}) {
    EXPECT_THAT(Shell(command).err, HasSubstr("scoring chain holds only for the old weights")) << command;
    EXPECT_THAT(Ok("nnet-info out; rm out"), Not(HasSubstr("chain")));
  }
}

}  // namespace
}  // namespace timbre
