#include "tracer/children/environment.h"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "protocol/variables.h"

namespace rocprof_ts::environment {
namespace {

using std::string_view;

// Null if the entry is another variable's.
const char* value_in(const char* entry, string_view name) {
  const bool matches = *entry == name[0] && !strncmp(entry, name.data(), name.size());
  return matches && entry[name.size()] == '=' ? entry + name.size() + 1 : nullptr;
}

string_view value_of(List variables, string_view name) {
  for (; variables && *variables; variables++) {
    if (const char* value = value_in(*variables, name)) return value;
  }
  return "";
}

bool asks_to_be_left_out(List variables) {
  const string_view value = value_of(variables, kUntracedVariable);
  return !value.empty() && value != "0";
}

struct Start {
  bool is_known, is_left_out;
  string_view edits;
};

// A copy, since a program that sets its title writes over its first environment. Another library's
// constructor may need it before ours has run.
const Start& start() {
  static Start start;
  static char room[2048];
  if (start.is_known) return start;
  const string_view edits = value_of(environ, kEditsVariable);
  // The first malloc would cost every process two system calls.
  const char* copy = edits.size() < sizeof room ? strcpy(room, edits.data()) : strdup(edits.data());
  return start = {true, asks_to_be_left_out(environ), copy ? copy : ""};
}

[[gnu::constructor]] void remember_start() { start(); }

struct Edit {
  char how;
  string_view name, value;

  bool is_in(string_view old) const {
    return how == kSet ? old == value : how == kSetIfAbsent ? !old.empty() : has_item(old, value);
  }

  // Writes the entry that takes the place of one with the value `old`, and returns its end.
  char* write(char* at, string_view old) const {
    const auto put = [&](string_view text) { at = std::copy(text.begin(), text.end(), at); };
    put(name), put("=");
    if (how == kAppend && !old.empty()) put(old), put(":");
    put(value);
    if (how == kPrepend && !old.empty()) put(":"), put(old);
    *at = '\0';
    return at + 1;
  }
};

template <class Visit>
void for_each_edit(Visit visit) {
  const string_view all = start().edits;
  const char* const end = all.data() + all.size();
  for (const char* at = all.data(); at < end;) {
    size_t length = 0;
    at = std::from_chars(at, end, length).ptr;
    if (length > size_t(end - at)) return;
    const string_view edit(at, length);
    const size_t equals = edit.find('=', 2);
    if (equals == edit.npos) return;
    visit(Edit{*at, {at + 1, equals - 1}, {at + equals + 1, length - equals - 1}});
    at += length;
  }
  visit(Edit{kSet, kEditsVariable, all});
}

size_t count_of(List variables) {
  size_t count = 0;
  while (variables && variables[count]) count++;
  return count;
}

}  // namespace

string_view launched_with(string_view name) {
  string_view value = "";
  for_each_edit([&](const Edit& edit) {
    if (edit.name == name) value = edit.value;
  });
  return value;
}

bool is_left_out() { return start().is_left_out; }

bool is_of_this_run(List variables) {
  const string_view ours = launched_with(kCollectorVariable),
                    theirs = value_of(variables, kCollectorVariable);
  return !ours.empty() && !is_left_out() && (theirs.empty() || theirs == ours) &&
         !asks_to_be_left_out(variables) && value_of(variables, kStubVariable).empty();
}

// A name can occur twice. The loader then reads the last and getenv the first, so each is edited.
Room room_to_restore(List variables) {
  const size_t count = count_of(variables);
  const size_t most_growth = start().edits.size() + sizeof kEditsVariable + 1;
  Room room{count + 1, 0};
  for_each_edit([&](const Edit& edit) {
    bool is_present = false;
    for (size_t index = 0; index < count; index++) {
      const char* old = value_in(variables[index], edit.name);
      is_present |= old != nullptr;
      if (old && !edit.is_in(old)) room.bytes += strlen(old) + most_growth;
    }
    if (is_present) return;
    room.entries++;
    room.bytes += edit.how == kSet ? edit.name.size() + edit.value.size() + 2 : most_growth;
  });
  return room;
}

List restore(List variables, char** entries, char* bytes) {
  char** end = std::copy_n(variables, count_of(variables), entries);
  for_each_edit([&](const Edit& edit) {
    bool is_present = false;
    for (char** entry = entries; entry < end; entry++) {
      const char* old = value_in(*entry, edit.name);
      is_present |= old != nullptr;
      if (old && !edit.is_in(old)) bytes = edit.write(*entry = bytes, old);
    }
    if (!is_present) bytes = edit.write(*end++ = bytes, "");
  });
  *end = nullptr;
  return entries;
}

}  // namespace rocprof_ts::environment
