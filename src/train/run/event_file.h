#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/output.h"

namespace timbre {

// Writes scalars for TensorBoard, as records of the Event message in TensorFlow's event.proto.
class EventFile {
 public:
  // Starts a file in `dir`, which tells TensorBoard to drop what earlier files hold from `first_step` on.
  EventFile(const std::string& dir, int64_t first_step);

  void Write(int64_t step, const std::map<std::string, double>& scalars);

 private:
  void WriteEvent(int64_t step, const std::string& field);

  std::unique_ptr<Output> file_;
};

}  // namespace timbre
