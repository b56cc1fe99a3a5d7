/* The crate has SQLite without its tests. This fills a table, queries it, and has SQLite check the database. */

#include <stdio.h>
#include <string.h>

#include "sqlite3.h"

/* Each query has to give one row, which is `ok`. */
static const char script[] =
    "CREATE TABLE numbers(n INTEGER PRIMARY KEY, word TEXT);"
    "CREATE INDEX by_word ON numbers(word);"
    "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 10000)"
    "  INSERT INTO numbers SELECT n, printf('%04d', n * 7919 % 10000) FROM up;"
    "SELECT iif(sum(n) = 50005000 AND count(DISTINCT word) = 10000, 'ok', 'sums') FROM numbers;"
    "SELECT iif(count(*) = 9999, 'ok', 'join') FROM numbers a JOIN numbers b ON b.word = printf('%04d', a.n);"
    "DELETE FROM numbers WHERE word LIKE '%7';"
    "SELECT iif(count(*) = 9000, 'ok', 'delete') FROM numbers;"
    "PRAGMA integrity_check;";

static int check_row(void *rows, int columns, char **values, char **names) {
    ++*(int *)rows;
    puts(values[0]);
    return strcmp(values[0], "ok");
}

int main(void) {
    sqlite3 *database;
    int rows = 0;
    return sqlite3_open(":memory:", &database) || sqlite3_exec(database, script, check_row, &rows, NULL) || rows != 4;
}
