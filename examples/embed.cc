// Prints the embedding of a recording. CMakeLists.txt builds it.
#include <timbre/embedder.h>

#include <exception>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: embed <model> <audio>\n";
    return 2;
  }
  try {
    for (const float value : timbre::Embedder(argv[1]).EmbedFile(argv[2])) std::cout << value << ' ';
    std::cout << '\n';
  } catch (const std::exception& error) {
    std::cerr << "embed: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
