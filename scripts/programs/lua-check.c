/* The crate has Lua's library without its tests. This runs a script that checks its own results. */

#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "assert(fib(24) == 46368)\n"
    "local composite, primes = {}, {}\n"
    "for n = 2, 100000 do\n"
    "  if not composite[n] then\n"
    "    primes[#primes + 1] = n\n"
    "    for multiple = n * n, 100000, n do composite[multiple] = true end\n"
    "  end\n"
    "end\n"
    "assert(#primes == 9592)\n"
    "table.sort(primes, function(a, b) return a > b end)\n"
    "local next_word = coroutine.wrap(function()\n"
    "  for word in table.concat(primes, ' '):gmatch('%d+') do coroutine.yield(word) end\n"
    "end)\n"
    "local sum = 0\n"
    "for word in next_word do sum = sum + tonumber(word) end\n"
    "assert(sum == 454396537 and primes[1] == 99991)\n"
    "assert(('%5.2f %x'):format(math.pi, 255 << 4) == ' 3.14 ff0')\n"
    "assert(not pcall(error, 'expected'))\n";

int main(void) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    int failed = luaL_dostring(lua, script);
    if (failed) fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return failed;
}
