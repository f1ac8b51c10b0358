/* Prints the score of two recordings. With an installed Timbre:
 *   cc compare.c $(pkg-config --cflags --libs timbre) -o compare
 * Or after make, from the top of the tree:
 *   cc examples/compare.c -Iinclude -Lbuild/lib -ltimbre -Wl,-rpath,"$PWD/build/lib" \
 *      -Wl,--allow-shlib-undefined -o compare
 *   ./compare final.mdl first.wav second.wav */
#include <stdio.h>
#include <stdlib.h>
#include <timbre/timbre.h>

static int Fail(void) {
  fprintf(stderr, "compare: %s\n", timbre_last_error());
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 4) {
    fprintf(stderr, "Usage: compare <model> <audio> <audio>\n");
    return 2;
  }
  TimbreModel* model = timbre_load(argv[1], NULL);
  if (model == NULL) return Fail();

  const size_t dim = timbre_dim(model);
  float* embeddings = malloc(2 * dim * sizeof(float));
  double score = 0;
  const int failed = timbre_embed_file(model, argv[2], embeddings) ||
                     timbre_embed_file(model, argv[3], embeddings + dim) ||
                     timbre_score(embeddings, embeddings + dim, dim, &score);
  free(embeddings);
  timbre_free(model);
  if (failed) return Fail();
  printf("%.4f\n", score);
  return 0;
}
