package dev.cinnabar.lua.internal.runtime;

/** A place in the source, with the variable that is used there (kind "local", name "t"); kind is empty if none is. */
public record Site(int line, String kind, String name) {
    public static final Site NOWHERE = new Site(0);

    public Site(int line) {
        this(line, "", "?");
    }
}
