package dev.cinnabar.server.internal.engine;

/** A mode that a feature has put a session in, with its letter among the flags of CLIENT LIST. */
public enum ClientFlag {
    MONITOR('O'),
    TRACKING('t'),
    BROKEN_REDIRECT('R'),
    BROADCAST('B'),
    READ_ONLY('r'),
    NO_EVICT('e'),
    IMPORT_SOURCE('I');

    private final char letter;

    ClientFlag(char letter) {
        this.letter = letter;
    }

    public char letter() {
        return letter;
    }
}
