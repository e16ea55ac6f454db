// The switches of a run, to and from JavaScript. src/base/addon/switches.ts has the types.
#pragma once

#include <napi.h>

#include "addon/collector/timetable.h"
#include "protocol/shared_memory.h"

namespace rocprof_ts {

inline uint64_t number_at(const Napi::Object& object, const char* key) {
  return uint64_t(object.Get(key).ToNumber().Int64Value());
}

inline SwitchRules rules_in(const Napi::Object& switches) {
  SwitchRules rules{};
  rules.starts_paused = switches.Get("startsPaused").ToBoolean();
  rules.counts_resumes = switches.Get("countsResumes").ToBoolean();
  rules.obeys_roctracer = switches.Get("obeysRoctracer").ToBoolean();
  if (!switches.Get("range").IsObject()) return rules;
  const auto range = switches.Get("range").ToObject();
  range.Get("name").ToString().Utf8Value().copy(rules.range, sizeof rules.range - 1);
  rules.first = number_at(range, "first");
  rules.last = range.Get("last").IsNumber() ? number_at(range, "last") : UINT64_MAX;
  return rules;
}

inline std::vector<Period> periods_in(const Napi::Object& switches) {
  std::vector<Period> periods;
  const auto list = switches.Get("periods").As<Napi::Array>();
  for (uint32_t index = 0; index < list.Length(); index++) {
    const auto period = list.Get(index).ToObject();
    periods.push_back(
        {number_at(period, "delayNs"), number_at(period, "durationNs"), number_at(period, "repeats")});
  }
  return periods;
}

inline Napi::Object js_tally(Napi::Env env, const SwitchTally& tally, const std::vector<Cycle>& cycles) {
  auto result = Napi::Object::New(env);
  result["paused"] = tally.paused != 0;
  result["resumed"] = tally.resumed != 0;
  result["leftOutRank"] = tally.left_out_rank != 0;
  result["occurrences"] = double(tally.occurrences);
  auto list = Napi::Array::New(env);
  for (const auto& [began, opening, opened, closing, closed] : cycles) {
    auto times = Napi::Array::New(env);
    for (const uint64_t time : {began, opening, opened, closing, closed})
      times[times.Length()] = Napi::BigInt::New(env, time);
    list[list.Length()] = times;
  }
  result["cycles"] = list;
  return result;
}

}  // namespace rocprof_ts
