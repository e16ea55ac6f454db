// The JavaScript face of the native code. src/base/addon/addon.ts has its types.
#include <malloc.h>
#include <napi.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <ctime>
#include <optional>

#include "addon/checksum.h"
#include "addon/collector/collector.h"
#include "addon/demangle.h"
#include "addon/descendants.h"
#include "addon/js_switches.h"
#include "addon/peer.h"
#include "addon/spawn.h"
#include "protocol/secrets.h"
#include "protocol/shared_memory.h"
#include "protocol/variables.h"

namespace rocprof_ts {
namespace {

std::string_view bytes_in(const Napi::Value& value) {
  const auto array = value.As<Napi::Uint8Array>();
  return {reinterpret_cast<const char*>(array.Data()), array.ByteLength()};
}

template <class Pids>
Napi::Value js_pids(Napi::Env env, const Pids& pids) {
  auto list = Napi::Array::New(env);
  for (const auto pid : pids) list[list.Length()] = pid;
  return list;
}

class JsCollector : public Napi::ObjectWrap<JsCollector> {
 public:
  static Napi::Function define(Napi::Env env) {
    return DefineClass(
        env, "Collector",
        {InstanceMethod<&JsCollector::environment>("environment"),
         InstanceMethod<&JsCollector::set_modes>("setModes"), InstanceMethod<&JsCollector::append>("append"),
         InstanceMethod<&JsCollector::set_paused>("setPaused"),
         InstanceMethod<&JsCollector::start_switches>("startSwitches"),
         InstanceMethod<&JsCollector::stop_switches>("stopSwitches"),
         InstanceMethod<&JsCollector::start>("start"), InstanceMethod<&JsCollector::limit>("limit"),
         InstanceMethod<&JsCollector::set_disk_limit>("setDiskLimit"),
         InstanceMethod<&JsCollector::flush>("flush"), InstanceMethod<&JsCollector::pids>("pids"),
         InstanceMethod<&JsCollector::strays>("strays"), InstanceMethod<&JsCollector::stop>("stop")});
  }

  explicit JsCollector(const Napi::CallbackInfo& call)
      : ObjectWrap(call),
        collector_(call[0].As<Napi::Number>().Int32Value(), bytes_in(call[1]), bytes_in(call[2]),
                   call[3].ToBoolean()) {}

 private:
  Napi::Value environment(const Napi::CallbackInfo& call) {
    auto variables = Napi::Object::New(call.Env());
    variables[kCollectorVariable] = collector_.address();
    return variables;
  }

  void set_modes(const Napi::CallbackInfo& call) { collector_.set_modes(bytes_in(call[0])); }

  void set_paused(const Napi::CallbackInfo& call) { collector_.set_paused(kOnRequest, call[0].ToBoolean()); }

  void start_switches(const Napi::CallbackInfo& call) {
    collector_.set_rules(rules_in(call[0].ToObject()));
    timetable_.emplace(periods_in(call[0].ToObject()),
                       [this](bool paused) { collector_.set_paused(kBetweenPeriods, paused); });
  }

  Napi::Value stop_switches(const Napi::CallbackInfo& call) {
    return js_tally(call.Env(), collector_.tally(), timetable_.value().stop());
  }

  Napi::Value append(const Napi::CallbackInfo& call) {
    const auto type = BlockType(call[0].As<Napi::Number>().Uint32Value());
    const bool written = collector_.capture().append(type, bytes_in(call[1]));
    return Napi::Number::New(call.Env(), written ? 0 : collector_.capture().error());
  }

  void start(const Napi::CallbackInfo&) { collector_.start(); }

  Napi::Value limit(const Napi::CallbackInfo& call) {
    const auto max_bytes = uint64_t(call[0].As<Napi::Number>().Int64Value());
    return Napi::Boolean::New(call.Env(), collector_.capture().limit(max_bytes));
  }

  void set_disk_limit(const Napi::CallbackInfo& call) {
    const auto bytes = [&](size_t index) { return uint64_t(call[index].As<Napi::Number>().Int64Value()); };
    collector_.capture().set_disk_limit({bytes(0), bytes(1), bytes(2)});
  }

  Napi::Value flush(const Napi::CallbackInfo& call) {
    const uint64_t position = collector_.flush();
    Napi::Object result = losses(call.Env());
    result["position"] = double(position);
    return result;
  }

  Napi::Value pids(const Napi::CallbackInfo& call) { return js_pids(call.Env(), collector_.pids()); }

  Napi::Value strays(const Napi::CallbackInfo& call) {
    auto list = Napi::Array::New(call.Env());
    for (const Stray& stray : collector_.mailbox().close()) {
      auto entry = Napi::Object::New(call.Env());
      entry["obstacle"] = uint32_t(stray.obstacle);
      entry["pid"] = stray.pid;
      entry["name"] = stray.name;
      list[list.Length()] = entry;
    }
    return list;
  }

  Napi::Value stop(const Napi::CallbackInfo& call) {
    collector_.stop();
    Napi::Object result = losses(call.Env());
    result["heldUpNs"] = double(collector_.held_up_ns());
    return result;
  }

  Napi::Object losses(Napi::Env env) {
    auto result = Napi::Object::New(env);
    result["unwritten"] = double(collector_.unwritten());
    result["errno"] = collector_.capture().error();
    result["isPastDiskLimit"] = collector_.capture().is_past_disk_limit();
    return result;
  }

  Collector collector_;
  std::optional<Timetable> timetable_;
};

Napi::Value js_checksum(const Napi::CallbackInfo& call) {
  return Napi::Number::New(call.Env(), checksum(bytes_in(call[0])));
}

Napi::Value js_demangle(const Napi::CallbackInfo& call) {
  return Napi::String::New(call.Env(), demangle(call[0].As<Napi::String>()));
}

Napi::Value js_hide_secrets(const Napi::CallbackInfo& call) {
  return Napi::String::New(call.Env(), secrets::hidden(call[0].As<Napi::String>().Utf8Value()));
}

Napi::Value js_peer_is_same_user(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), peer_is_same_user(call[0].As<Napi::Number>().Int32Value()));
}

Napi::Value js_processes_started_with(const Napi::CallbackInfo& call) {
  return js_pids(call.Env(), processes_started_with(call[0].As<Napi::String>()));
}

Napi::Value js_names_rocm(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), names_rocm(call[0].As<Napi::String>().Utf8Value()));
}

Napi::Value js_strftime(const Napi::CallbackInfo& call) {
  const std::string format = call[0].As<Napi::String>();
  const time_t seconds = call[1].As<Napi::Number>().Int64Value();
  tm local{};
  tzset();
  localtime_r(&seconds, &local);
  char text[PATH_MAX];
  return Napi::String::New(call.Env(), text, strftime(text, sizeof text, format.c_str(), &local));
}

template <typename Element, typename JsType>
std::vector<Element> elements_of(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<Element> elements;
  for (uint32_t index = 0; index < array.Length(); index++) elements.push_back(array.Get(index).As<JsType>());
  return elements;
}

Napi::Value js_spawn(const Napi::CallbackInfo& call) {
  const auto texts_of = elements_of<std::string, Napi::String>;
  return Napi::Number::New(call.Env(),
                           spawn({texts_of(call[0]), texts_of(call[1]), call[2].As<Napi::String>(),
                                  elements_of<int, Napi::Number>(call[3])}));
}

Napi::Value js_reap(const Napi::CallbackInfo& call) {
  int status = 0;
  const pid_t ended = waitpid(call[0].As<Napi::Number>().Int32Value(), &status, WNOHANG);
  if (ended < 0)
    throw Napi::Error::New(call.Env(), "something else in this process has waited for the program");
  if (ended == 0) return call.Env().Undefined();
  auto ending = Napi::Object::New(call.Env());
  if (WIFSIGNALED(status))
    ending["signal"] = WTERMSIG(status);
  else
    ending["status"] = WEXITSTATUS(status);
  return ending;
}

void make_idle(const Napi::CallbackInfo& call) {
  const sched_param none{};
  sched_setscheduler(call[0].As<Napi::Number>().Int32Value(), SCHED_IDLE, &none);
}

void die_with_parent(const Napi::CallbackInfo&) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

// This is glibc's first threshold. Unless it is set, glibc raises it to the size of each buffer that is
// freed.
void map_large_buffers(const Napi::CallbackInfo&) { mallopt(M_MMAP_THRESHOLD, 128 << 10); }

Napi::Value js_unix_offset_ns(const Napi::CallbackInfo& call) {
  return Napi::BigInt::New(call.Env(), unix_offset_ns());
}

// Node's own exit would put the terminal back as it found it, and undo what the program did to it.
void exit_now(const Napi::CallbackInfo& call) { _exit(call[0].As<Napi::Number>().Int32Value()); }

Napi::Object init(Napi::Env env, Napi::Object exports) {
  exports["Collector"] = JsCollector::define(env);
  exports["checksum"] = Napi::Function::New<js_checksum>(env);
  exports["demangle"] = Napi::Function::New<js_demangle>(env);
  exports["hideSecrets"] = Napi::Function::New<js_hide_secrets>(env);
  exports["peerIsSameUser"] = Napi::Function::New<js_peer_is_same_user>(env);
  exports["processesStartedWith"] = Napi::Function::New<js_processes_started_with>(env);
  exports["namesRocm"] = Napi::Function::New<js_names_rocm>(env);
  exports["strftime"] = Napi::Function::New<js_strftime>(env);
  exports["spawn"] = Napi::Function::New<js_spawn>(env);
  exports["reap"] = Napi::Function::New<js_reap>(env);
  exports["makeIdle"] = Napi::Function::New<make_idle>(env);
  exports["dieWithParent"] = Napi::Function::New<die_with_parent>(env);
  exports["mapLargeBuffers"] = Napi::Function::New<map_large_buffers>(env);
  exports["unixOffsetNs"] = Napi::Function::New<js_unix_offset_ns>(env);
  exports["exitNow"] = Napi::Function::New<exit_now>(env);
  exports["compilerId"] = COMPILER_ID;
  exports["compilerVersion"] = COMPILER_VERSION;
  exports["gitRevision"] = GIT_REVISION;
  return exports;
}

}  // namespace

NODE_API_MODULE(addon, init)

}  // namespace rocprof_ts
