/** A sandboxed Lua 5.1. */
module dev.cinnabar.lua {
    requires org.objectweb.asm;
    requires static transitive org.jspecify;

    exports dev.cinnabar.lua;
}
