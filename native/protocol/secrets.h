// Replaces the secrets in command lines and variables, for the tracer and the CLI alike. A secret is known by
// the name that it follows, by its place in a URL, or by its shape. docs/reliability.md has examples.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace rocprof_ts::secrets {
namespace detail {

using Text = std::string_view;
constexpr size_t kNowhere = Text::npos;

// What takes a secret's place. It is safe in a shell, a URL and a file's name.
constexpr Text kReplacement = "REDACTED";

constexpr Text kSpaces = " \t\r\n", kQuotes = "\"'";

// Not <cctype>'s, which follow the program's locale.
inline bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
inline bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_alphanumeric(char c) { return is_upper(c) || is_lower(c) || is_digit(c); }
inline bool is_in(Text set, char c) { return set.find(c) != kNowhere; }
inline bool is_in_name(char c) { return is_alphanumeric(c) || is_in("_-.", c); }

inline char at(Text text, size_t index) { return index < text.size() ? text[index] : '\0'; }
inline bool starts_with(Text text, Text start) { return text.substr(0, start.size()) == start; }
inline bool ends_with(Text text, Text end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}
inline bool equals(Text text, Text other) { return text == other; }

// Both give the size of the text if they reach its end.
inline size_t find_any(Text text, Text set, size_t from) {
  return std::min(text.find_first_of(set, from), text.size());
}
inline size_t skip_any(Text text, Text set, size_t from) {
  return std::min(text.find_first_not_of(set, from), text.size());
}

// Whether `text` equals, starts with or ends with one of the words in `list`.
inline bool matches(Text text, bool (*relation)(Text, Text), Text list) {
  for (size_t from = 0, to; from < list.size(); from = to + 1) {
    to = find_any(list, " ", from);
    if (relation(text, list.substr(from, to - from))) return true;
  }
  return false;
}

// "--hf-token", "HF_TOKEN_2" and "hfToken" all give "hf" and "token".
inline std::vector<std::string> words_of(Text name) {
  std::vector<std::string> words;
  char before = '\0';
  for (const char c : name) {
    if (is_upper(c) || is_lower(c)) {
      if (!is_lower(before) && !is_upper(before)) words.emplace_back();
      if (is_lower(before) && is_upper(c)) words.emplace_back();
      words.back() += char(c | 0x20);
    }
    before = c;
  }
  return words;
}

inline bool names_secret(Text name) {
  constexpr Text kAlways =
      "password passwords passwd passphrase secret secrets credential credentials apikey apikeys accesskey "
      "secretkey privatekey authkey apitoken apitokens authtoken accesstoken hftoken";
  constexpr Text kAtEnd = "pwd pw pat auth authorization cookie creds bearer jwt";
  // A name with one of these endings is about a secret, and holds none.
  constexpr Text kAbout =
      "file files path dir name id env var stdin length len size type url header prompt mode ttl timeout";
  // Each is harmless only before its own noun: a job's key is a table's, but a job's token is a secret.
  constexpr Text kKeysOfTables =
      "sort group partition primary foreign cache index row column lookup join input output text label "
      "prompt data dataset json image metric config model run job task field target source content message "
      "answer query public mask start end first last by";
  constexpr Text kTokensOfModels =
      "eos bos eot eod pad padding unk sep cls mask stop start end special image prompt answer input output "
      "max min num per first last next new to by single multi one";
  constexpr Text kPassesOfAlgorithms =
      "forward backward single multi one two first last next per num max min";
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || words[0] == "no" || matches(words.back(), equals, kAbout)) return false;
  std::string before;
  for (size_t index = 0; index < words.size(); index++) {
    before = index ? words[index - 1] : "";
    if (matches(words[index], ends_with, kAlways) || matches(before + words[index], equals, kAlways))
      return true;
  }
  const Text last = words.back();
  if (last == "key") return !matches(before, equals, kKeysOfTables);
  if (last == "pass") return !matches(before, equals, kPassesOfAlgorithms);
  if (ends_with(last, "token")) return !matches(before, equals, kTokensOfModels);
  return matches(last, equals, kAtEnd);
}

// A switch's setting, or the path of the file that has the secret. A key in base 64 can begin with a slash.
inline bool is_harmless(Text value) {
  const bool is_base64 = value.size() >= 24 && value.find_first_of("._-") == kNowhere &&
                         std::any_of(value.begin(), value.end(), is_upper);
  return value.empty() || (value[0] == '/' && !is_base64) ||
         matches(value, equals, "true false True False null None") ||
         matches(value, starts_with, "./ ../ ~/") ||
         matches(value, ends_with, ".pem .key .crt .pub .p12 .json .txt .yaml");
}

inline bool is_flag(Text word) { return starts_with(word, "--") || (at(word, 0) == '-' && word.size() < 12); }

struct Span {
  size_t from, to;
};

// Returns where the secret ends.
inline size_t replace(std::string& text, Span secret) {
  text.replace(secret.from, secret.to - secret.from, kReplacement);
  return secret.from + kReplacement.size();
}

// The keys that services give out: a prefix of theirs, and a long run of random characters.
inline void hide_by_shape(std::string& text) {
  constexpr Text kPrefixes =
      "hf_ sk- sk_live_ sk_test_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xoxp- xai- gsk_ nvapi- "
      "npm_ pypi- wandb_v1_ AKIA ASIA AIza eyJ";
  constexpr size_t kLeastRun = 16;
  for (size_t from = 0; from < text.size(); from++) {
    const Text rest = Text(text).substr(from);
    if (is_alphanumeric(at(text, from - 1)) || !matches(rest, starts_with, kPrefixes)) continue;
    const bool has_dots = starts_with(rest, "eyJ");
    size_t size = 0, longest = 0;
    for (size_t run = 0; is_in_name(at(rest, size)) && (has_dots || rest[size] != '.'); size++) {
      run = is_alphanumeric(rest[size]) ? run + 1 : 0;
      longest = std::max(longest, run);
    }
    from = longest >= kLeastRun ? replace(text, {from, from + size}) : from + size;
  }
}

// What comes before the host's "@". A token can stand in the place of the user.
inline void hide_in_urls(std::string& text) {
  for (size_t from = 0; (from = text.find("://", from)) != kNowhere;) {
    const bool is_ssh = ends_with(Text(text).substr(0, from), "ssh");
    from += 3;
    const Text url = Text(text).substr(from, find_any(text, " \t\r\n\"", from) - from);
    const Text authority = url.substr(0, url.find_first_of("/?#"));
    const size_t colon = authority.find(':');
    size_t end = authority.rfind('@');
    // What follows the colon is no port, so it is a password with a slash in it.
    if (end == kNowhere && colon != kNowhere && url[0] != '[' && !is_digit(at(url, colon + 1)))
      end = url.find('@');
    if (end != kNowhere && !(is_ssh && colon > end)) from = replace(text, {from, from + end});
  }
}

// The value that begins at `from`, without its quotes. One that has none runs up to any of `ends`.
inline Span value_at(Text text, size_t from, Text ends) {
  const size_t quote = skip_any(text, "\\", from);
  if (at(text, from) == '[') return {from + 1, find_any(text, "]", from)};
  if (!is_in(kQuotes, at(text, quote))) {
    size_t to = from;
    while (to < text.size() && !is_in(ends, text[to]))
      to += text[to] == '\\' && !is_in(kQuotes, at(text, to + 1)) ? 2 : 1;
    return {from, std::min(to, text.size())};
  }
  // Inside other quotes, both of the value's own quotes are escaped with backslashes.
  const Text mark = text.substr(from, quote + 1 - from);
  size_t to = text.find(mark, quote + 1);
  while (to != kNowhere && (text[to - 1] == '\\' || starts_with(text.substr(to + 1), "\\''")))
    to = text.find(mark, to + (text[to - 1] == '\\' ? 1 : 4));
  return {quote + 1, std::min(to, text.size())};
}

// What the next word of a command is, by the end of this one.
enum class Next { kAnything, kScript, kSecret, kLogin };

// curl's "user:password", and not the "1000:1000" of a container.
inline bool is_login(Text value) { return is_in(value, ':') && !is_digit(value[0]) && !is_in(value, ' '); }

inline bool should_hide(Next kind, Text value) {
  return kind == Next::kLogin ? is_login(value) : kind == Next::kSecret && !is_harmless(value);
}

// What follows NAME=, NAME: or --NAME, in an argument, a script, a header, a query or JSON.
inline Next hide_by_name(std::string& text, bool is_script) {
  for (size_t from = 0, to; from < text.size(); from = std::max(to, from + 1)) {
    for (to = from; is_in_name(at(text, to));) to++;
    const Text name = Text(text).substr(from, to - from);
    const char before = at(text, from - 1);
    if (name.empty() || before == '/') continue;
    const size_t closed = skip_any(text, "\\\"'", to), sign = skip_any(text, kSpaces, closed);
    const bool has_sign = at(text, sign) == '=' || (at(text, sign) == ':' && at(text, sign + 1) != '/');
    const bool is_option = name[0] == '-' || name == "Bearer";
    if (!has_sign && !is_option) continue;
    const bool in_query = is_in("?&", before);
    const bool is_signature = in_query && matches(name, ends_with, "sig Signature signature");
    const Next kind = is_signature || names_secret(name)                ? Next::kSecret
                      : matches(name, equals, "-u --user --proxy-user") ? Next::kLogin
                                                                        : Next::kAnything;
    if (kind == Next::kAnything) continue;

    const bool is_equation = at(text, sign) == '=', is_listed = closed > to && at(text, sign) == ',';
    size_t start = has_sign || is_listed ? sign + 1 : sign;
    if (!is_equation || sign > to) start = skip_any(text, kSpaces, start);
    if (start == text.size()) return is_equation ? Next::kAnything : kind;
    if (!has_sign &&
        (start == closed || is_flag(Text(text).substr(start, find_any(text, kSpaces, start) - start))))
      continue;
    if (has_sign && !is_equation && text[start] == '{') continue;

    // An argument or a quotation that begins with the name is all its value, as is the rest of a header.
    const bool fills_word = from == 0 && !is_script && has_sign;
    const bool fills_quotes = is_in(kQuotes, before) && closed == to;
    const Text ends = fills_word                 ? Text()
                      : fills_quotes             ? Text(&before, 1)
                      : in_query                 ? " \t\r\n\"'&#;"
                      : is_equation || !has_sign ? " \t\r\n\"';&|"
                      : closed > to              ? ",}"
                                                 : "\r\n\"',}";
    const Span value = fills_word ? Span{start, text.size()} : value_at(text, start, ends);
    if (should_hide(kind, Text(text).substr(value.from, value.to - value.from))) to = replace(text, value);
  }
  const bool is_dash_c = at(text, 0) == '-' && text.size() <= 4 && text.back() == 'c';
  return is_dash_c ? Next::kScript : Next::kAnything;
}

inline Next hide_in_word(std::string& word, Next kind) {
  // A database keeps a command as one line, so a header or JSON may come in pieces.
  const bool is_scheme = matches(word, equals, "Bearer Basic Token");
  if (kind == Next::kSecret && is_scheme) return kind;
  if (!is_flag(word) && should_hide(kind, word)) word = kReplacement;
  hide_in_urls(word);
  const Next next = hide_by_name(word, kind == Next::kScript);
  hide_by_shape(word);
  return next;
}

}  // namespace detail

// `words` are a command's arguments, each ended by NUL, or one variable as NAME=VALUE.
inline std::string hidden(std::string_view words) {
  std::string result;
  auto next = detail::Next::kAnything;
  for (size_t from = 0, to; from < words.size(); from = to + 1) {
    to = std::min(words.find('\0', from), words.size());
    std::string word(words.substr(from, to - from));
    next = detail::hide_in_word(word, next);
    result.append(word).push_back('\0');
  }
  return result;
}

}  // namespace rocprof_ts::secrets
