#pragma once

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

// Processes a table's items on a thread pool, and delivers the results in order. The first bad item is an error, unless
// bad items are to be skipped, in which case each is logged and counted.
class TableJob {
 public:
  TableJob(JobOptions options, const Rspecifier& input, int64_t expected_items);

  // An Error from `work` marks the item as bad. An Error from its delivery, such as a full disk, ends the job.
  void Add(std::string key, std::string where, OrderedPool::Work work);

  // Counts an item as done. Call it directly for an item that an earlier run finished.
  void CountDone() { progress_.Update(++num_done_ + num_bad_); }
  // Waits for all items added so far, and delivers their results.
  void Wait() { pool_.DeliverAll(); }

  // Waits for all items. Throws if there were none, or too many bad ones.
  void Finish();

 private:
  void MarkBad(const std::string& key, const std::string& message, bool is_too_few = false);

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

// Calls `use(key, object)` in order for each item, for work too light to need threads. Returns the Origin of a table of
// embeddings, if it is known.
template <class T, class Use>
std::optional<Origin> ReadTable(const std::string& rspecifier, const JobOptions& options, Use use) {
  TableReader<T> reader(rspecifier);
  ForEachItem(reader, options, [](const std::string&, T object) { return object; }, use);
  return reader.KnownOrigin();
}

// Returns the first item, or the first good item if bad items are skipped. The rest of the table is not read.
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
