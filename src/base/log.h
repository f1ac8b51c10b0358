// Thread-safe logging to standard error, in the form "tool: LEVEL: text".
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/format.h"

namespace timbre {

void SetProgramName(std::string name);
std::string ProgramName();
void SetVerbosity(int level);
int Verbosity();

void WriteLog(std::string_view level, std::string_view message);

// Redirects later messages to `sink`, one at a time. An empty function restores standard error.
void SetLogSink(std::function<void(std::string_view level, std::string_view message)> sink);

// Returns true only on the first call with `topic`, so that a message is logged once a run.
bool FirstMention(const std::string& topic);

// Keeps `text` on the terminal's last line, below any messages. An empty text clears it.
void SetStatusLine(std::string text);

template <class... Args>
void Log(std::format_string<const Args&...> format, const Args&... args) {
  if (Verbosity() >= 0) WriteLog("LOG", Format(format, args...));
}

template <class... Args>
void Warn(std::format_string<const Args&...> format, const Args&... args) {
  WriteLog("WARNING", Format(format, args...));
}

}  // namespace timbre
