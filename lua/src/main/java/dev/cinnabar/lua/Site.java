package dev.cinnabar.lua;

/** A place in the source, with the variable that is used there (kind "local", name "t"); kind is empty if none is. */
record Site(int line, String kind, String name) {
    static final Site NOWHERE = new Site(0);

    Site(int line) {
        this(line, "", "?");
    }
}
