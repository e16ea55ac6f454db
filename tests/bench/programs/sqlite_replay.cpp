// sqlite_replay FROM TO PRAGMAS RECORDS: loads a database's rows, and times inserting them into a new one.
// Like our writer, it puts 64 rows in a statement and binds only the columns that vary.
#include <sqlite3.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <unordered_set>
#include <vector>

#include "stopwatch.h"

namespace {

constexpr size_t kRowsPerStatement = 64;

struct Value {
  int type;
  sqlite3_int64 integer;
  const std::string* text;
};

struct Table {
  std::string head;  // INSERT … VALUES
  std::string row;   // (?, 7, ?)
  size_t rows = 0, width = 0;
  std::vector<Value> values;
};

void expect(sqlite3* db, int status, int expected = SQLITE_OK) {
  if (status == expected) return;
  fprintf(stderr, "sqlite_replay: %s\n", sqlite3_errmsg(db));
  exit(1);
}

sqlite3_stmt* prepare(sqlite3* db, const std::string& sql) {
  sqlite3_stmt* statement;
  expect(db, sqlite3_prepare_v2(db, sql.c_str(), -1, &statement, nullptr));
  return statement;
}

std::string text_at(sqlite3_stmt* statement, int column) {
  return reinterpret_cast<const char*>(sqlite3_column_text(statement, column));
}

std::vector<std::string> texts(sqlite3* db, const std::string& sql) {
  std::vector<std::string> found;
  sqlite3_stmt* select = prepare(db, sql);
  while (sqlite3_step(select) == SQLITE_ROW) found.push_back(text_at(select, 0));
  sqlite3_finalize(select);
  return found;
}

void append(std::string& list, const std::string& item) { list += (list.empty() ? "" : ",") + item; }

Table load(sqlite3* db, const std::string& name) {
  static std::unordered_set<std::string> pool;
  const std::string from = " FROM " + name;
  Table table;
  table.rows = std::stoul(texts(db, "SELECT count(*)" + from)[0]);
  if (table.rows == 0) return table;

  std::string columns, varying;
  const bool ids_count_up = texts(db, "SELECT min(id) = 1 AND max(id) = count(*)" + from)[0] == "1";
  for (const auto& column : texts(db, "SELECT '`' || name || '`' FROM pragma_table_info('" + name + "')")) {
    if (column == "`id`" && ids_count_up) continue;
    const auto distinct = texts(db, "SELECT DISTINCT quote(" + column + ")" + from + " LIMIT 2");
    append(columns, column);
    append(table.row, distinct.size() == 1 ? distinct[0] : "?");
    if (distinct.size() == 1) continue;
    append(varying, column);
    table.width++;
  }
  table.head = "INSERT OR FAIL INTO " + name + " (" + columns + ") VALUES ";
  table.row = "(" + table.row + ")";
  if (table.width == 0) return table;

  table.values.reserve(table.rows * table.width);
  sqlite3_stmt* select = prepare(db, "SELECT " + varying + from + " ORDER BY id");
  while (sqlite3_step(select) == SQLITE_ROW) {
    for (int i = 0; i < int(table.width); i++) {
      const int type = sqlite3_column_type(select, i);
      const std::string* text = type == SQLITE_TEXT ? &*pool.insert(text_at(select, i)).first : nullptr;
      table.values.push_back({type, sqlite3_column_int64(select, i), text});
    }
  }
  sqlite3_finalize(select);
  return table;
}

void bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (value.type == SQLITE_NULL) {
    sqlite3_bind_null(statement, index);
  } else if (value.text) {
    sqlite3_bind_text(statement, index, value.text->data(), int(value.text->size()), SQLITE_STATIC);
  } else {
    sqlite3_bind_int64(statement, index, value.integer);
  }
}

void insert(sqlite3* db, const Table& table) {
  const Value* value = table.values.data();
  for (size_t left = table.rows; left > 0;) {
    const size_t rows = std::min(left, kRowsPerStatement);
    std::string list;
    for (size_t i = 0; i < rows; i++) append(list, table.row);
    sqlite3_stmt* statement = prepare(db, table.head + list);
    for (; left >= rows; left -= rows) {
      for (size_t i = 1; i <= rows * table.width; i++) bind(statement, int(i), *value++);
      expect(db, sqlite3_step(statement), SQLITE_DONE);
      sqlite3_reset(statement);
    }
    sqlite3_finalize(statement);
  }
}

sqlite3* open_database(const char* path) {
  sqlite3* db;
  const int status = sqlite3_open(path, &db);
  expect(db, status);
  return db;
}

void execute(sqlite3* db, const std::string& sql) {
  expect(db, sqlite3_exec(db, sql.c_str(), nullptr, nullptr, nullptr));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  // As better-sqlite3 is built.
  sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);

  sqlite3* from = open_database(argv[1]);
  const std::string ours = " FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'";
  const auto schema = texts(from, "SELECT sql" + ours);
  std::vector<Table> tables;
  for (const auto& name : texts(from, "SELECT name" + ours + " AND type = 'table'")) {
    tables.push_back(load(from, name));
  }
  sqlite3_close(from);

  const Stopwatch stopwatch(CLOCK_PROCESS_CPUTIME_ID);
  sqlite3* to = open_database(argv[2]);
  execute(to, argv[3]);
  execute(to, "BEGIN");
  for (const auto& sql : schema) execute(to, sql);
  for (const auto& table : tables) insert(to, table);
  execute(to, "COMMIT");
  sqlite3_close(to);
  stopwatch.per(atol(argv[4])).print();
}
