/** A sandboxed Lua 5.1. */
module dev.cinnabar.lua {
    requires static transitive org.jspecify;

    exports dev.cinnabar.lua;
}
