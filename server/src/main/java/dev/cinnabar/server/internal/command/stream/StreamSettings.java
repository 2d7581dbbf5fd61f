package dev.cinnabar.server.internal.command.stream;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.Setting;

/** The settings that streams follow. */
final class StreamSettings {
    final Entries.NodeLimits nodeLimits;

    private final Setting<Integer> windowSeconds;
    private final Setting<Integer> windowMessages;

    StreamSettings(Config config) {
        nodeLimits = new Entries.NodeLimits(
                config.number("stream-node-max-entries", 100, 0, Long.MAX_VALUE),
                config.memory("stream-node-max-bytes", 4096, 0, Long.MAX_VALUE));
        windowSeconds = config.integer("stream-idmp-duration", 100, 1, Producers.Window.MAX_SECONDS);
        windowMessages = config.integer("stream-idmp-maxsize", 100, 1, Producers.Window.MAX_MESSAGES);
    }

    /** What a new stream starts with. */
    Producers.Window window() {
        return new Producers.Window(windowSeconds.get(), windowMessages.get());
    }
}
