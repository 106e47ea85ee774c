/* Calls a bare Lua 5.4 rule from C, and prints the CPU time of one call in nanoseconds. */
#include "common/base/log.h"

#include <lua5.4/lauxlib.h>
#include <lua5.4/lua.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 20000000 };

static const char RULE[] = "return function(speed, rpm) return speed > 120 and rpm < 3000 end";

int main(void)
{
    lua_State *lua = luaL_newstate();
    if (luaL_dostring(lua, RULE) != LUA_OK) {
        log_error("%s", lua_tostring(lua, -1));
        return EXIT_FAILED;
    }
    int rule = luaL_ref(lua, LUA_REGISTRYINDEX), matches = 0;
    clock_t start = clock();
    for (int i = 0; i < CALLS; i++) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, rule);
        lua_pushnumber(lua, i % 160);
        lua_pushnumber(lua, i % 5000);
        matches += lua_pcall(lua, 2, 1, 0) == LUA_OK && lua_toboolean(lua, -1);
        lua_pop(lua, 1);
    }
    printf("%.2f\n", 1e9 * (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
    lua_close(lua);
    return matches > 0 ? EXIT_DONE : EXIT_FAILED;
}
