package dev.cinnabar.server.internal.engine;

/** Related commands. Definitions are made when first needed, so settings and hooks belong in the constructor. */
public interface CommandFamily {
    void define(CommandTable table);
}
