// Times as every output writes them.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <iterator>
#include <string>

#include "engine/base/kind.h"

namespace rankfold {

// ISO 8601 in UTC, with milliseconds if there are any.
inline void AppendIsoTime(std::string& out, Time time) {
  namespace chrono = std::chrono;
  const chrono::sys_time<chrono::milliseconds> moment{chrono::milliseconds(time)};
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(moment - day);
  fmt::format_to(std::back_inserter(out), "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", int(date.year()),
                 unsigned(date.month()), unsigned(date.day()), clock.hours().count(),
                 clock.minutes().count(), clock.seconds().count());
  if (const auto rest = clock.subseconds().count(); rest != 0) out += fmt::format(".{:03}", rest);
  out += 'Z';
}

}  // namespace rankfold
