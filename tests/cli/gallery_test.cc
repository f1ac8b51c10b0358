// Enrolment and identification.
#include "decide/gallery.h"

#include "base/format.h"
#include "base/json.h"
#include "support/deployed.h"
#include "support/speakers.h"

namespace timbre {
namespace {

using testing::AllOf;

TEST_F(Deployed, AGalleryNamesItsSpeakersAndTakesOnlyItsModelOrAStudent) {
  Ok("grep -e -0 dev/wav.scp | sed 3q | enroll-speakers --utt2spk=dev/utt2spk final.mdl scp:- gallery;"
     "enroll-speakers --speaker=s100 deploy.mdl dev/s100-1.wav gallery");
  EXPECT_EQ(Ok("enroll-speakers --list gallery | cut -d ' ' -f 1,2"), "s100 2\ns101 1\ns102 1\n");
  const std::string identify = "identify-speaker --top=2 deploy.mdl gallery dev/s101-0.wav ";
  EXPECT_THAT(Ok(identify + "--threshold=-1000"),
              testing::MatchesRegex("dev/s101-0.wav s101 s101 [-0-9.]+ s10[02] [-0-9.]+\n"));
  EXPECT_NEAR(NumberAfter(Ok(identify + "--threshold=1000"), ".wav unknown s101"),
              std::stod(Ok("verify-speaker deploy.mdl dev/s101-0.wav dev/s101-0.wav")), 1e-3);
  const double raised = NumberAfter(Ok("nnet-info deploy.mdl"), "chain.threshold:") + std::log(3);
  EXPECT_NEAR(NumberAfter(Ok(identify + "2>&1"), "takes a score of "), raised, 0.0051);
  EXPECT_EQ(Ok("identify-speaker deploy.mdl gallery dev"),
            Ok(Format("identify-speaker --threshold={} deploy.mdl gallery dev", raised)));

  const std::string before = Get("gallery");
  WriteFreshModel("other.mdl");
  EXPECT_THAT(Fails("identify-speaker other.mdl gallery dev"), HasSubstr("not a declared student"));
  EXPECT_THAT(Fails("enroll-speakers other.mdl dev gallery"), HasSubstr("not a declared student"));
  EXPECT_THAT(Fails("enroll-speakers --speaker=Unknown final.mdl dev gallery"), HasSubstr("cannot be named"));
  EXPECT_THAT(Fails("enroll-speakers --speaker=x final.mdl absent.wav gallery"), HasSubstr("absent.wav"));
  EXPECT_THAT(Fails("flock .gallery.lock enroll-speakers final.mdl dev gallery"), HasSubstr("another job"));
  EXPECT_THAT(Fails("enroll-speakers final.mdl dev other.mdl"), HasSubstr("not a gallery"));
  EXPECT_TRUE(Get("gallery") == before);
  Ok("nnet-deploy --teacher=final.mdl --matched-audio --false-accept-rate=0.125 other.mdl dev student.mdl; "
     "identify-speaker student.mdl gallery dev");
  EXPECT_EQ(Ok("enroll-speakers --remove=s100 --remove=s102 --list gallery | cut -d ' ' -f 1"), "s101\n");
}

TEST_F(Deployed, IdentificationInJsonSaysWhatItsTextSays) {
  Ok(R"(enroll-speakers '--speaker=O"Neil' deploy.mdl dev/s100-0.wav g)");
  const std::string identify = "identify-speaker deploy.mdl g dev/s100-1.wav ";
  const json::value named = ParseJson(Ok(identify + "--json --threshold=-1000"));
  EXPECT_EQ(named.at("key"), "dev/s100-1.wav");
  EXPECT_EQ(named.at("speaker"), "O\"Neil");
  EXPECT_NEAR(named.at_pointer("/matches/0/score").to_number<double>(),
              NumberAfter(Ok(identify + "--threshold=1000"), "unknown O\"Neil "), 1e-4);
  Ok(identify + "--json out.json;" + identify + "--json --top=0 --threshold=1000 out.json");
  EXPECT_EQ(ParseJson(Get("out.json")), ParseJson(R"({"key": "dev/s100-1.wav", "speaker": null, "matches": []})"));
}

TEST_F(Deployed, ASecondRecordingIsNotTakenForTheOutput) {
  Ok("enroll-speakers deploy.mdl dev g; cp dev/s100-1.wav second.wav");
  EXPECT_THAT(Fails("identify-speaker deploy.mdl g dev/s100-0.wav second.wav"), HasSubstr("this one names an output"));
  Ok("cmp dev/s100-1.wav second.wav");
}

TEST_F(Deployed, TheBestFewAreThoseOfScoringEverySpeaker) {
  Ok("nnet-deploy --scoring=plda --cohort-size=20 --qualities=duration --false-accept-rate=0.125 final.mdl train dev "
     "plda.mdl;"
     "enroll-speakers deploy.mdl scp:train/wav.scp g");
  for (const char* model : {"final.mdl", "deploy.mdl", "plda.mdl"}) {
    EXPECT_EQ(Ok(Format("identify-speaker --top=2 {} g dev", model)),
              Ok(Format("identify-speaker --top=40 {} g dev | cut -d ' ' -f 1-6", model)));
  }
}

TEST_F(Deployed, EnrollingAgainCorrectsANameAndLosesNoOtherAudio) {
  Ok("for name in wrong right; do enroll-speakers --speaker=$name deploy.mdl dev/s100-0.wav g; done;"
     "for take in 0 1 1; do enroll-speakers --speaker=piped deploy.mdl - g <dev/s101-$take.wav; done");
  EXPECT_EQ(Ok("enroll-speakers --list g | cut -d ' ' -f 1,2"), "piped 2\nright 1\n");
}

TEST_F(Deployed, WithNoThresholdNobodyIsNamed) {
  Ok("enroll-speakers final.mdl dev g");
  const Outcome outcome = Shell("identify-speaker final.mdl g dev | cut -d ' ' -f 2 | sort -u");
  EXPECT_EQ(outcome.out, "unknown\n");
  EXPECT_THAT(outcome.err, HasSubstr("nobody gets a name"));
  EXPECT_THAT(Ok("diarize --gallery=g --num-speakers=1 final.mdl dev/s100-0.wav -"), HasSubstr(" speaker1 "));
}

TEST_F(Deployed, ASpeakersScoreIsTheMeanOfItsUtterancesScores) {
  Ok("for take in 0 1; do enroll-speakers --speaker=x deploy.mdl dev/s100-$take.wav g; done");
  const auto score = [](int take) {
    return std::stod(Ok(Format("verify-speaker deploy.mdl dev/s100-{}.wav dev/s101-0.wav", take)));
  };
  EXPECT_NEAR(NumberAfter(Ok("identify-speaker --threshold=1e6 deploy.mdl g dev/s101-0.wav"), "unknown x "),
              (score(0) + score(1)) / 2, 1e-2);
}

TEST_F(Deployed, AnItemWithNoSpeechIsUnknownAndCannotBeEnrolled) {
  WriteWav("hum.wav", Tone(50, 2));
  Ok("enroll-speakers deploy.mdl dev g; { echo hum hum.wav; head -n 2 dev/wav.scp; } >list");
  const Outcome outcome = Shell("identify-speaker deploy.mdl g scp:list");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, testing::StartsWith("hum unknown\ns100-0 "));
  EXPECT_THAT(outcome.err, HasSubstr("too little speech"));
  EXPECT_THAT(Fails("enroll-speakers deploy.mdl scp:list g"),
              AllOf(HasSubstr("list:1"), HasSubstr("too little speech")));
  EXPECT_THAT(Ok("enroll-speakers --skip-bad deploy.mdl scp:list g; enroll-speakers --list g"), Not(HasSubstr("hum")));
}

TEST_F(Deployed, WhatCannotBeCheckedForSpeechIsRefusedOrPointedOut) {
  Ok("compute-features --model=final.mdl scp:dev/wav.scp ark:feats.ark; enroll-speakers --detect-speech=false "
     "final.mdl dev whole.g");
  EXPECT_THAT(Fails("enroll-speakers deploy.mdl ark:feats.ark g"), HasSubstr("Give the audio"));
  Ok("enroll-speakers final.mdl ark:feats.ark g");
  EXPECT_THAT(Ok("identify-speaker deploy.mdl whole.g dev 2>&1"), HasSubstr("holds whole recordings"));
}

TEST_F(Deployed, AGalleryRefusesTheSameWeightsInAnotherGraph) {
  WriteFreshModel("a.mdl", std::string(kTinyNetwork) + " --set=stem-stride-time=1");
  Ok("nnet-prune --time-stride=2 a.mdl b.mdl; enroll-speakers a.mdl dev g");
  EXPECT_THAT(Fails("identify-speaker --threshold=0.5 b.mdl g dev"), HasSubstr("another graph"));
  EXPECT_THAT(Fails("enroll-speakers b.mdl dev g"), HasSubstr("another graph"));
}

TEST_F(Deployed, NamesMayHaveSpacesButOnlyOneSpelling) {
  Ok("enroll-speakers '--speaker= Mary  Ann' deploy.mdl dev/s100-0.wav g; enroll-speakers --speaker=bob deploy.mdl "
     "dev/s101-0.wav g;"
     R"(head -n 2 dev/wav.scp >list; printf 's100-0 Mary Ann\r\ns100-1 Mary Ann\r\n' >names;)"
     "enroll-speakers --utt2spk=names deploy.mdl scp:list g");
  EXPECT_EQ(Ok("enroll-speakers --list g | cut -d ' ' -f 1,2"), "Mary_Ann 3\nbob 1\n");
  const std::string before = Get("g");
  EXPECT_THAT(Fails("enroll-speakers --speaker=Bob deploy.mdl dev/s101-1.wav g"), HasSubstr(R"("bob" and "Bob")"));
  Put("names", "s100-0 eve\ns100-1 EVE\n");
  EXPECT_THAT(Fails("enroll-speakers --utt2spk=names deploy.mdl scp:list g"), HasSubstr(R"("eve" and "EVE")"));
  EXPECT_TRUE(Get("g") == before);
  EXPECT_EQ(Ok("enroll-speakers '--remove=Mary Ann' --list g | cut -d ' ' -f 1"), "bob\n");
}

TEST_F(Deployed, ANewGalleryIsPrivateAndAnOldOneKeepsItsPermissions) {
  EXPECT_EQ(Ok("umask 022; enroll-speakers deploy.mdl dev g; stat -c %a g"), "600\n");
  EXPECT_EQ(Ok("chmod 640 g; enroll-speakers --remove=s100 g; stat -c %a g"), "640\n");
}

TEST_F(Deployed, AGalleryThatCouldNotBeReadBackIsNotWritten) {
  Ok("enroll-speakers deploy.mdl dev g");
  const std::string before = Get("g");
  Gallery gallery = Gallery::Read(Input("g"));
  constexpr size_t kMoreThanTheHeaderHolds = 110'000'000;
  std::string key;
  key.resize(kMoreThanTheHeaderHolds, 'k');
  gallery.speakers["s100"][key] = gallery.speakers["s100"]["s100-0"];
  EXPECT_THAT(ErrorOf([&] { gallery.Write("g"); }), HasSubstr("fewer or shorter names"));
  EXPECT_TRUE(Get("g") == before);
}

TEST_F(Deployed, StoredEmbeddingsAreEnrolledAndIdentifiedAsTheirAudioIs) {
  Ok("enroll-speakers final.mdl dev audio.g; nnet-extract-xvector deploy.mdl scp:dev/wav.scp ark,scp:x.ark,x.scp;"
     "copy-vector ark:x.ark ark,t:x.txt");
  const std::string identify = "identify-speaker --threshold=0.5 final.mdl ";
  const std::string expected = Ok(identify + "audio.g dev");
  for (const std::string table : {"ark:x.ark", "scp:x.scp", "ark:x.txt"}) {
    Ok(Format("rm -f g; enroll-speakers --utt2spk=dev/utt2spk deploy.mdl {} g", table));
    EXPECT_EQ(Ok(Format("{}g {}", identify, table)), expected);
  }
  EXPECT_THAT(Fails("echo 'a [ 1 2 3 ]' | enroll-speakers deploy.mdl ark:- g"), HasSubstr("has 3 numbers"));
  EXPECT_THAT(Fails("transform-vectors --length=one ark:x.ark ark:- | enroll-speakers deploy.mdl ark:- g"),
              HasSubstr("--normalize-length"));
}

// With a pass over the gallery for each utterance, this would take a billion steps.
TEST_F(Deployed, EnrollingALargeGalleryAgainReplacesEachUtterance) {
  Population{.speakers = 30000, .utterances = 1, .dim = 16}.Write("crowd");
  const std::string enrol = "enroll-speakers --utt2spk=crowd/utt2spk final.mdl ark:crowd/x.ark g 2>&1";
  EXPECT_THAT(Ok(enrol), HasSubstr("added 30000 utterances and replaced 0"));
  EXPECT_THAT(Ok(enrol), HasSubstr("added 0 utterances and replaced 30000"));
}

}  // namespace
}  // namespace timbre
