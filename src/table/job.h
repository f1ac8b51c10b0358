#pragma once

#include <functional>
#include <string>
#include <utility>

#include "base/options.h"
#include "base/ordered_pool.h"
#include "base/progress.h"
#include "table/reader.h"
#include "table/writer.h"

namespace timbre {

struct JobOptions {
  int num_threads = 1;
  bool skip_bad = false;
  double max_bad_fraction = 0.5;
  std::string bad_list;

  // Adds the options about bad items. Tools with heavy work also call AddThreadsOption.
  void Register(Options& options);
};

// Takes a table's items through threads in order, and keeps the tools' contract on bad ones: the first is an
// error, unless they are to be skipped; then each is named and counted.
class TableJob {
 public:
  TableJob(JobOptions options, const Rspecifier& input, int64_t expected_items);

  // An Error from `work` makes the item bad. One from its delivery, such as a full disk, ends the job.
  void Add(std::string key, std::string where, OrderedPool::Work work);

  // For an item that an earlier run has done.
  void CountDone() { progress_.Update(++num_done_ + num_bad_); }
  // Delivers all that was added.
  void Wait() { pool_.DeliverAll(); }

  // Waits for all items. Throws if there were none, or too many bad ones.
  void Finish();

 private:
  void NoteBad(const std::string& key, const std::string& message, bool is_too_few = false);

  JobOptions options_;
  std::string input_name_;
  int64_t num_done_ = 0;
  int64_t num_bad_ = 0;
  std::unique_ptr<Output> bad_list_;
  Progress progress_;
  OrderedPool pool_;
};

// Calls `compute(key, object)` on threads for each item of `reader`, and `deliver(key, result)` in order.
template <class Reader, class Compute, class Deliver>
void ForEachItem(Reader& reader, const JobOptions& options, Compute compute, Deliver deliver) {
  TableJob job(options, reader.Specifier(), CountItems(reader.Specifier()));
  while (auto item = reader.Next()) {
    job.Add(item->key, item->where, [&, key = item->key, load = std::move(item->load)] {
      return [&, key, result = compute(key, load())]() mutable { deliver(key, std::move(result)); };
    });
  }
  job.Finish();
}

// The same for work too light for threads: calls `use(key, object)` in order.
// Gives the origin of a table of embeddings, if it is known.
template <class T, class Use>
std::optional<Origin> ReadTable(const std::string& rspecifier, const JobOptions& options, Use use) {
  TableReader<T> reader(rspecifier);
  ForEachItem(reader, options, [](const std::string&, T object) { return object; }, use);
  return reader.KnownOrigin();
}

// The first item, or if bad ones are to be skipped, the first good one. Reads no further.
template <class T>
T ReadFirstItem(const std::string& rspecifier, JobOptions options) {
  options.max_bad_fraction = 1;
  TableReader<T> reader(rspecifier);
  TableJob job(options, reader.Specifier(), 0);
  T first;
  for (bool found = false; !found;) {
    const auto item = reader.Next();
    if (!item) break;
    job.Add(item->key, item->where, [&] {
      first = item->load();
      return [&] { found = true; };
    });
  }
  job.Finish();
  return first;
}

// Writes `function(object)` for each object of a table.
template <class Reader, class Function>
void MapItems(Reader& reader, const std::string& wspecifier, const JobOptions& options, Function function) {
  TableWriter writer(wspecifier);
  ForEachItem(
      reader, options, [&](const std::string&, const auto& object) { return function(object); },
      [&](const std::string& key, const auto& result) { writer.Write(key, result); });
  writer.Commit();
}

template <class T, class Function>
void MapTable(const std::string& rspecifier, const std::string& wspecifier, const JobOptions& options,
              Function function) {
  TableReader<T> reader(rspecifier);
  MapItems(reader, wspecifier, options, function);
}

}  // namespace timbre
