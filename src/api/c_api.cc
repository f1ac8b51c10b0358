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

// Catches exceptions, which must not reach C, and keeps the message. A null pointer in `required` is an error.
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

// Runs `function` as Guarded does. Returns 0 on success and -1 on failure.
int StatusOf(std::initializer_list<const void*> required, const auto& function) {
  return Guarded(-1, required, [&] {
    function();
    return 0;
  });
}

void CopyOut(const timbre::Verdict& verdict, double* score, int* decision) {
  *score = verdict.score;
  *decision = verdict.accepted ? static_cast<int>(*verdict.accepted) : -1;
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
  return StatusOf({model, samples, embedding},
                  [&] { std::ranges::copy(model->Embed({samples, count}, rate), embedding); });
}

int timbre_embed_file(const TimbreModel* model, const char* path, float* embedding) {
  return StatusOf({model, path, embedding}, [&] { std::ranges::copy(model->EmbedFile(path), embedding); });
}

int timbre_score(const float* a, const float* b, size_t dim, double* score) {
  return StatusOf({a, b, score}, [&] { *score = timbre::Score({a, dim}, {b, dim}); });
}

int timbre_verify_files(const TimbreModel* model, const char* a, const char* b, double* score, int* decision) {
  return StatusOf({model, a, b, score, decision}, [&] { CopyOut(model->VerifyFiles(a, b), score, decision); });
}

int timbre_compare(const TimbreModel* model, const float* a, double a_seconds, const float* b, double b_seconds,
                   double* score, int* decision) {
  return StatusOf({model, a, b, score, decision}, [&] {
    const size_t dim = model->Dim();
    CopyOut(model->Compare({a, dim}, a_seconds, {b, dim}, b_seconds), score, decision);
  });
}

TimbreStream* timbre_stream_new(const TimbreModel* model, double rate) {
  return Guarded<TimbreStream*>(nullptr, {model}, [&] { return new TimbreStream(*model, rate); });
}

void timbre_stream_free(TimbreStream* stream) { delete stream; }

int timbre_stream_accept(TimbreStream* stream, const float* samples, size_t count) {
  return StatusOf({stream, count > 0 ? static_cast<const void*>(samples) : stream},
                  [&] { stream->Accept({samples, count}); });
}

int timbre_stream_finish(TimbreStream* stream) {
  return StatusOf({stream}, [&] { stream->Finish(); });
}

int timbre_stream_ready(const TimbreStream* stream) {
  return Guarded(-1, {stream}, [&] { return stream->Ready() ? 1 : 0; });
}

int timbre_stream_embedding(TimbreStream* stream, float* embedding) {
  return StatusOf({stream, embedding}, [&] { std::ranges::copy(stream->Embedding(), embedding); });
}
// NOLINTEND(readability-identifier-naming)
