/** A server for each JUnit test. */
module dev.cinnabar.junit {
    requires transitive dev.cinnabar.server;
    requires transitive org.junit.jupiter.api;

    exports dev.cinnabar.junit;
}
