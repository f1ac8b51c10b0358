#include <algorithm>
#include <stdexcept>

#include "timbre/embedder.h"
#include "timbre/timbre.h"

struct TimbreModel : timbre::Embedder {
  using Embedder::Embedder;
};

struct TimbreStream : timbre::EmbeddingStream {
  using EmbeddingStream::EmbeddingStream;
};

namespace {

thread_local std::string last_error;

// No exception may reach C.
template <class Result, class Function>
Result Guarded(Result on_failure, std::initializer_list<const void*> required, Function function) {
  try {
    if (std::ranges::count(required, nullptr) > 0) throw std::invalid_argument("an argument is NULL");
    return function();
  } catch (const std::exception& error) {
    last_error = error.what();
    return on_failure;
  }
}

int Give(const std::vector<float>& embedding, float* destination) {
  std::ranges::copy(embedding, destination);
  return 0;
}

int Give(const timbre::Verdict& verdict, double* score, int* decision) {
  *score = verdict.score;
  *decision = verdict.accepted ? static_cast<int>(*verdict.accepted) : -1;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are C's.
const char* timbre_last_error() { return last_error.c_str(); }

const char* timbre_version() { return timbre::Version(); }

void timbre_set_log_callback(TimbreLogCallback callback, void* data) {
  if (callback == nullptr) return timbre::SetLogCallback({});
  timbre::SetLogCallback(
      [=](bool is_warning, const std::string& text) { callback(is_warning ? 1 : 0, text.c_str(), data); });
}

TimbreModel* timbre_load(const char* model, const char* const* options) {
  return Guarded<TimbreModel*>(nullptr, {model}, [&] {
    std::vector<std::string> flags;
    for (; options != nullptr && *options != nullptr; ++options) flags.emplace_back(*options);
    return new TimbreModel(model, flags);
  });
}

void timbre_free(TimbreModel* model) { delete model; }

int timbre_dim(const TimbreModel* model) {
  return Guarded(-1, {model}, [&] { return model->Dim(); });
}

double timbre_sample_rate(const TimbreModel* model) {
  return Guarded(-1.0, {model}, [&] { return model->SampleRate(); });
}

int timbre_embed(const TimbreModel* model, const float* samples, size_t count, double rate, float* embedding) {
  return Guarded(-1, {model, samples, embedding},
                 [&] { return Give(model->Embed({samples, count}, rate), embedding); });
}

int timbre_embed_file(const TimbreModel* model, const char* path, float* embedding) {
  return Guarded(-1, {model, path, embedding}, [&] { return Give(model->EmbedFile(path), embedding); });
}

int timbre_score(const float* a, const float* b, size_t dim, double* score) {
  return Guarded(-1, {a, b, score}, [&] {
    *score = timbre::Score({a, dim}, {b, dim});
    return 0;
  });
}

int timbre_verify_files(const TimbreModel* model, const char* a, const char* b, double* score, int* decision) {
  return Guarded(-1, {model, a, b, score, decision}, [&] { return Give(model->VerifyFiles(a, b), score, decision); });
}

int timbre_compare(const TimbreModel* model, const float* a, double a_seconds, const float* b, double b_seconds,
                   double* score, int* decision) {
  return Guarded(-1, {model, a, b, score, decision}, [&] {
    const size_t dim = model->Dim();
    return Give(model->Compare({a, dim}, a_seconds, {b, dim}, b_seconds), score, decision);
  });
}

TimbreStream* timbre_stream_new(const TimbreModel* model, double rate) {
  return Guarded<TimbreStream*>(nullptr, {model}, [&] { return new TimbreStream(*model, rate); });
}

void timbre_stream_free(TimbreStream* stream) { delete stream; }

int timbre_stream_accept(TimbreStream* stream, const float* samples, size_t count) {
  return Guarded(-1, {stream, count > 0 ? static_cast<const void*>(samples) : stream}, [&] {
    stream->Accept({samples, count});
    return 0;
  });
}

int timbre_stream_finish(TimbreStream* stream) {
  return Guarded(-1, {stream}, [&] {
    stream->Finish();
    return 0;
  });
}

int timbre_stream_ready(const TimbreStream* stream) {
  return Guarded(-1, {stream}, [&] { return stream->Ready() ? 1 : 0; });
}

int timbre_stream_embedding(TimbreStream* stream, float* embedding) {
  return Guarded(-1, {stream, embedding}, [&] { return Give(stream->Embedding(), embedding); });
}
// NOLINTEND(readability-identifier-naming)
