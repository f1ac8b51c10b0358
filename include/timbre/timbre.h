/* Speaker embeddings for C, and any language that can call it; link with libtimbre. embedder.h explains each call.
 * One that fails gives NULL or -1, and timbre_last_error then says why. */
#ifndef TIMBRE_TIMBRE_H
#define TIMBRE_TIMBRE_H

#include <stddef.h>

#include "timbre/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct TimbreModel TimbreModel;   /* Any number of threads may use one at a time. */
typedef struct TimbreStream TimbreStream; /* One thread at a time. */

TIMBRE_API const char* timbre_version(void);

/* Messages go to `callback`, with `data`, in place of standard error. NULL undoes that. */
typedef void (*TimbreLogCallback)(int is_warning, const char* message, void* data);
TIMBRE_API void timbre_set_log_callback(TimbreLogCallback callback, void* data);

/* Of the calling thread; valid until its next failure. */
TIMBRE_API const char* timbre_last_error(void);

/* `options` is NULL, or a list that ends in NULL, such as {"--precision=fp32", NULL}. */
TIMBRE_API TimbreModel* timbre_load(const char* model, const char* const* options);
TIMBRE_API void timbre_free(TimbreModel* model);
TIMBRE_API int timbre_dim(const TimbreModel* model);
TIMBRE_API double timbre_sample_rate(const TimbreModel* model);

/* Samples go from -1 to 1. `embedding` has room for timbre_dim numbers. These give 0 on success. */
TIMBRE_API int timbre_embed(const TimbreModel* model, const float* samples, size_t count, double rate,
                            float* embedding);
TIMBRE_API int timbre_embed_file(const TimbreModel* model, const char* path, float* embedding);
TIMBRE_API int timbre_score(const float* a, const float* b, size_t dim, double* score);

/* `decision` becomes 1 to accept, 0 to reject, or -1 if the model has no scoring chain. */
TIMBRE_API int timbre_verify_files(const TimbreModel* model, const char* a, const char* b, double* score,
                                   int* decision);
TIMBRE_API int timbre_compare(const TimbreModel* model, const float* a, double a_seconds, const float* b,
                              double b_seconds, double* score, int* decision);

TIMBRE_API TimbreStream* timbre_stream_new(const TimbreModel* model, double rate);
TIMBRE_API void timbre_stream_free(TimbreStream* stream);
TIMBRE_API int timbre_stream_accept(TimbreStream* stream, const float* samples, size_t count);
TIMBRE_API int timbre_stream_finish(TimbreStream* stream);
/* 1 if there is an embedding, and 0 if not yet. */
TIMBRE_API int timbre_stream_ready(const TimbreStream* stream);
TIMBRE_API int timbre_stream_embedding(TimbreStream* stream, float* embedding);

#ifdef __cplusplus
}
#endif

#endif
