#include "audio/sample_store.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/file.h"

namespace timbre {

namespace {

constexpr int64_t kStoredBlockSamples = 1 << 16;
constexpr int64_t kMostSamplesInMemory = 1 << 24;

// The memory budget and the spill file that all stores share.
struct SharedStorage {
  std::mutex mutex;
  int64_t samples_in_memory = 0;
  Descriptor file;
  int64_t file_bytes = 0;
  std::vector<int64_t> free_offsets;
};

// The object is never destroyed, since cached recordings release their blocks during process exit.
SharedStorage& Storage() {
  static SharedStorage& storage = *new SharedStorage;
  return storage;
}

}  // namespace

class SampleStore::Block {
 public:
  explicit Block(Vector samples) {
    SharedStorage& storage = Storage();
    const std::scoped_lock lock(storage.mutex);
    if (storage.samples_in_memory + std::ssize(samples) <= kMostSamplesInMemory) {
      storage.samples_in_memory += std::ssize(samples);
      samples_ = std::move(samples);
      return;
    }
    if (storage.file.get() < 0) storage.file = OpenTemporaryFile();
    if (storage.free_offsets.empty())
      storage.free_offsets.push_back(
          std::exchange(storage.file_bytes, storage.file_bytes + kStoredBlockSamples * int64_t{sizeof(float)}));
    offset_ = storage.free_offsets.back();
    const auto bytes = static_cast<ssize_t>(samples.size() * sizeof(float));
    if (pwrite(storage.file.get(), samples.data(), bytes, offset_) != bytes)
      throw Error("there is no room for its decoded audio. Point TMPDIR at a disk with more");
    storage.free_offsets.pop_back();
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  ~Block() {
    SharedStorage& storage = Storage();
    const std::scoped_lock lock(storage.mutex);
    storage.samples_in_memory -= std::ssize(samples_);
    if (samples_.empty()) storage.free_offsets.push_back(offset_);
  }

  void Read(int64_t first, std::span<float> destination) const {
    if (!samples_.empty()) {
      std::copy_n(samples_.begin() + first, destination.size(), destination.begin());
    } else if (pread(Storage().file.get(), destination.data(), destination.size_bytes(),
                     offset_ + first * int64_t{sizeof(float)}) != static_cast<ssize_t>(destination.size_bytes())) {
      throw Error("cannot read its decoded audio back from TMPDIR: {}", SystemErrorText());
    }
  }

 private:
  Vector samples_;  // Empty if the samples are in the spill file.
  int64_t offset_ = 0;
};

void SampleStore::Append(std::span<const float> samples) {
  size_ += std::ssize(samples);
  while (!samples.empty()) {
    const std::span part = samples.first(std::min(samples.size(), kStoredBlockSamples - unfinished_.size()));
    unfinished_.insert(unfinished_.end(), part.begin(), part.end());
    samples = samples.subspan(part.size());
    if (unfinished_.size() == kStoredBlockSamples) Finish();
  }
}

void SampleStore::AppendZeros(int64_t count) {
  while (count > 0) {
    const int64_t part = std::min(count, kStoredBlockSamples - std::ssize(unfinished_));
    if (part == kStoredBlockSamples) {
      blocks_.emplace_back();
      size_ += part;
    } else {
      Append(Vector(part));
    }
    count -= part;
  }
}

void SampleStore::Finish() {
  if (!unfinished_.empty()) blocks_.push_back(std::make_shared<const Block>(std::exchange(unfinished_, {})));
}

void SampleStore::Read(int64_t first, std::span<float> destination) const {
  while (!destination.empty()) {
    const std::span part =
        destination.first(std::min(std::ssize(destination), kStoredBlockSamples - first % kStoredBlockSamples));
    if (const auto& block = blocks_.at(first / kStoredBlockSamples)) {
      block->Read(first % kStoredBlockSamples, part);
    } else {
      std::ranges::fill(part, 0.0F);
    }
    first += std::ssize(part);
    destination = destination.subspan(part.size());
  }
}

}  // namespace timbre
