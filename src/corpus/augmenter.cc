#include "corpus/augmenter.h"

#include <algorithm>
#include <array>

#include "audio/effects.h"
#include "audio/resample.h"

namespace timbre {
namespace {

void AddRange(Options& options, const std::string& name, Range* range, const std::string& help,
              Options::Bounds<double> bounds) {
  const auto set = [=](std::string_view text) {
    const std::vector<std::string_view> ends = Split(text, ", ");
    if (ends.empty() || ends.size() > 2) throw Error("it must be LOW,HIGH or one number, not {}", Quote(text));
    *range = {bounds.Parse(ends.front()), bounds.Parse(ends.back())};
    if (range->low > range->high) throw Error("the lower end must come first");
  };
  options.Add({name, help, set, [=] { return Format("{},{}", range->low, range->high); }});
}

// In the order of LossyCodec.
std::vector<std::string> CodecNames() { return {"mulaw", "gsm", "mp3"}; }

LossyCodec ParseCodec(std::string_view text) {
  const std::vector<std::string> names = CodecNames();
  const auto found = std::ranges::find(names, Lowercase(text));
  if (found == names.end()) throw Error("it must be among {}, not {}", Join(names), Quote(text));
  return static_cast<LossyCodec>(found - names.begin());
}

// Gives `wave` the samples of `changed`, at its own rate and length.
void TakeSamples(const Wave& changed, Wave& wave) {
  const size_t count = wave.samples.size();
  wave.samples = ConvertRate(changed.samples, changed.rate, wave.rate);
  wave.samples.resize(count);
}

bool IsGiven(const std::string& source) { return !source.empty() && source != "none"; }

std::shared_ptr<const SoundBank> OpenBank(const std::string& option, const std::string& dir) {
  if (!fs::is_directory(dir)) {
    throw Error(
        "--{}: {} is not a directory. Give one, or the word none (for --noise also synthetic, and for --rirs "
        "simulated) in small letters",
        option, Quote(dir));
  }
  return WithContext("--" + option, [&] { return std::make_shared<const SoundBank>(dir); });
}

// Picks simulated_rirs out of RIRS_NOISES, whose other folders hold noise too.
std::string ImpulseResponseDir(const fs::path& dir) {
  for (const char* part : {"simulated_rirs", "RIRS_NOISES/simulated_rirs"}) {
    if (fs::is_directory(dir / part)) return dir / part;
  }
  return dir;
}

}  // namespace

void AugmentOptions::Register(Options& options) {
  constexpr Options::Bounds<double> kDecibels{-100, 100};
  options.Add("musan", &musan, "MUSAN, or any folder with some of noise/, music/ and speech/: sets the next three");
  options.Add("noise", &noise, "Folder or data directory of noise to add, or \"synthetic\"");
  options.Add("music", &music, "Folder or data directory of music to add");
  options.Add("babble", &babble, "Folder or data directory of speech to add as babble");
  options.Add("rirs", &rirs, "RIRS_NOISES, a folder or data directory of room responses, or \"simulated\"");
  options.Add("augment-probability", &probability, "Share of items that get a room or an added sound", {0, 1});
  AddRange(options, "noise-snr", &noise_snr_db, "Range of the speech's level over noise, in dB", kDecibels);
  AddRange(options, "music-snr", &music_snr_db, "The same over music", kDecibels);
  AddRange(options, "babble-snr", &babble_snr_db, "The same over babble", kDecibels);
  AddRange(options, "babble-speakers", &babble_speakers, "Range of the number of voices in babble", {1, 100});
  AddRange(options, "volume-db", &volume_db, "Range of the change in volume", kDecibels);
  options.Add("telephone-probability", &telephone_probability, "Share of items cut to 300-3400 Hz", {0, 1});
  options.Add("low-pass-probability", &low_pass_probability, "Share of items cut off at 50% to 95% of their band",
              {0, 1});
  options.Add("codec-probability", &codec_probability, "Share of items that go through one of --codecs", {0, 1});
  options.AddList("codecs", &codecs, "Codecs to draw from, with commas: " + Join(CodecNames(), "|"), ParseCodec,
                  [](LossyCodec codec) { return CodecNames()[static_cast<size_t>(codec)]; });
}

Augmenter::Augmenter(AugmentOptions options) : options_(std::move(options)), reverberates_(IsGiven(options_.rirs)) {
  if (options_.codec_probability > 0 && options_.codecs.empty()) throw UsageError("--codec-probability needs --codecs");
  fs::path musan = options_.musan;
  if (IsGiven(musan) && fs::is_directory(musan / "musan")) musan /= "musan";
  bool musan_has_part = false;
  const auto add = [&](const char* name, std::string source, const char* part, Range snr_db, Range voices) {
    if (IsGiven(musan) && fs::is_directory(musan / part)) {
      musan_has_part = true;
      if (source.empty()) source = musan / part;
    }
    const bool synthetic = source == "synthetic" && std::string_view(name) == "noise";
    if (IsGiven(source)) additives_.push_back({name, synthetic ? nullptr : OpenBank(name, source), snr_db, voices});
  };
  add("noise", options_.noise, "noise", options_.noise_snr_db, {1, 1});
  add("music", options_.music, "music", options_.music_snr_db, {1, 1});
  add("babble", options_.babble, "speech", options_.babble_snr_db, options_.babble_speakers);
  if (IsGiven(musan) && !musan_has_part)
    throw Error("--musan: {} has none of the folders noise, music and speech", Quote(options_.musan));
  if (reverberates_ && options_.rirs != "simulated") responses_ = OpenBank("rirs", ImpulseResponseDir(options_.rirs));
}

void Augmenter::DrawSound(const Wave& wave, Random& random, Effects& effects) const {
  const Additive& kind = additives_[random.Below(std::ssize(additives_))];
  const int64_t count = std::ssize(wave.samples);
  const auto draw = [&] {
    return kind.bank ? kind.bank->DrawExcerpt(count, wave.rate, random) : ColouredNoise(count, random);
  };
  Vector sound = draw();
  const auto voices = static_cast<int>(random.Uniform(kind.voices.low, kind.voices.high + 1));
  if (voices > 1) SetPower(sound, 1);
  for (int i = 1; i < voices; ++i) {
    Vector voice = draw();
    SetPower(voice, 1);
    std::ranges::transform(sound, voice, sound.begin(), std::plus());
  }
  effects.sound = std::move(sound);
  effects.snr_db = kind.snr_db.Draw(random);
}

Effects Augmenter::Draw(const Wave& wave, Random& random) const {
  Effects effects;
  if (wave.samples.empty()) return effects;
  if ((reverberates_ || !additives_.empty()) && random.Uniform() < options_.probability) {
    if (reverberates_ && (additives_.empty() || random.Below(2) == 0)) {
      effects.response = responses_ ? responses_->DrawResponse(wave.rate, random) : SimulateRoom(wave.rate, random);
    } else {
      DrawSound(wave, random, effects);
    }
  }
  if (random.Uniform() < options_.telephone_probability) effects.telephone_order = kUsualLineOrder;
  effects.gain = static_cast<float>(std::pow(10, options_.volume_db.Draw(random) / 20));
  if (options_.low_pass_probability > 0 && random.Uniform() < options_.low_pass_probability)
    effects.low_pass_hz = wave.rate / 2 * static_cast<double>(10 + random.Below(10)) / 20;
  if (options_.codec_probability > 0 && random.Uniform() < options_.codec_probability) {
    effects.codec = options_.codecs[random.Below(std::ssize(options_.codecs))];
    // A call may have passed no line's filters, gentle ones, or steep digital ones.
    constexpr std::array kOrders = {0, kUsualLineOrder, 10, 32};
    if (effects.codec != LossyCodec::kMp3)
      effects.telephone_order = std::max(effects.telephone_order, kOrders[random.Below(kOrders.size())]);
  }
  return effects;
}

Wave Augmenter::Apply(Wave wave, Random& random) const {
  Effects effects = Draw(wave, random);
  return std::move(effects).ApplyTo(std::move(wave));
}

Wave Effects::ApplyTo(Wave wave) && {
  const float ceiling = std::max(kFullScale - 1, Peak(wave.samples));
  if (!response.empty()) Reverberate(wave.samples, response);
  if (!sound.empty()) MixAtSnr(wave.samples, std::move(sound), snr_db);
  if (telephone_order > 0) wave = TelephoneBand(std::move(wave), telephone_order);
  if (low_pass_hz > 0) TakeSamples({ConvertRate(wave.samples, wave.rate, 2 * low_pass_hz), 2 * low_pass_hz}, wave);
  Scale(wave.samples, std::min(gain, ceiling / std::max(Peak(wave.samples), 1.0F)));
  if (codec) TakeSamples(SimulateCodec(wave, *codec), wave);
  return wave;
}

std::string Augmenter::Describe() const {
  std::vector<std::string> kinds;
  if (options_.probability > 0) {
    for (const Additive& kind : additives_) kinds.emplace_back(kind.bank ? kind.name : "synthetic noise");
    if (reverberates_) kinds.emplace_back(responses_ ? "reverberation" : "simulated rooms");
  }
  if (options_.telephone_probability > 0) kinds.emplace_back("telephone band");
  if (options_.low_pass_probability > 0) kinds.emplace_back("low pass");
  if (options_.codec_probability > 0) kinds.emplace_back("codecs");
  if (options_.volume_db.low != 0 || options_.volume_db.high != 0) kinds.emplace_back("volume");
  return Join(kinds);
}

uint64_t Augmenter::ContentChecksum() const {
  uint64_t hash = responses_ ? responses_->ContentChecksum() : 0;
  for (const Additive& kind : additives_) hash = Random(hash, kind.bank ? kind.bank->ContentChecksum() : 0).Next();
  return hash;
}

uint64_t Augmenter::Fingerprint() const {
  uint64_t hash = reverberates_ ? Random(responses_ ? responses_->Fingerprint() : 0).Next() : 0;
  for (const Additive& kind : additives_)
    hash = Random(hash, kind.name, kind.bank ? kind.bank->Fingerprint() : 0).Next();
  return hash;
}

}  // namespace timbre
