#include "train/run/event_file.h"

#include <bit>
#include <boost/crc.hpp>
#include <chrono>

#include "base/format.h"

namespace timbre {

namespace {

template <class T>
std::string Bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value > 0x7F; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

// A protobuf field starts with its number and its wire type.
std::string Field(int number, int64_t value) { return Varint(number << 3) + Varint(value); }
std::string Field(int number, double value) { return Varint((number << 3) | 1) + Bytes(value); }
std::string Field(int number, const std::string& value) {
  return Varint((number << 3) | 2) + Varint(value.size()) + value;
}
std::string Field(int number, float value) { return Varint((number << 3) | 5) + Bytes(value); }

// Appends the masked CRC-32C that a TFRecord has after its length and after its data.
std::string Checked(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return bytes + Bytes<uint32_t>(std::rotr<uint32_t>(crc.checksum(), 15) + 0xa282ead8);
}

double Now() { return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count(); }

}  // namespace

EventFile::EventFile(const std::string& dir, int64_t first_step)
    : file_(Output::InPlace(Format("{}/events.out.tfevents.{:.6f}", dir, Now()), 0)) {
  constexpr int kFileVersion = 3;
  constexpr int kSessionLog = 7;
  constexpr int kStatus = 1;
  constexpr int64_t kStart = 1;
  WriteEvent(first_step, Field(kFileVersion, "brain.Event:2"));
  WriteEvent(first_step, Field(kSessionLog, Field(kStatus, kStart)));
}

void EventFile::Write(int64_t step, const std::map<std::string, double>& scalars) {
  constexpr int kSummary = 5;
  constexpr int kValue = 1;
  constexpr int kTag = 1;
  constexpr int kSimpleValue = 2;
  std::string summary;
  for (const auto& [tag, value] : scalars)
    summary += Field(kValue, Field(kTag, tag) + Field(kSimpleValue, static_cast<float>(value)));
  WriteEvent(step, Field(kSummary, summary));
}

void EventFile::WriteEvent(int64_t step, const std::string& field) {
  constexpr int kWallTime = 1;
  constexpr int kStep = 2;
  const std::string event = Field(kWallTime, Now()) + Field(kStep, step) + field;
  file_->Write(Checked(Bytes<uint64_t>(event.size())) + Checked(event));
  file_->Flush();
}

}  // namespace timbre
