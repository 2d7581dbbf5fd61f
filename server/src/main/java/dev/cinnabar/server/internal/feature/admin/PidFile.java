package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The {@code pidfile} setting: a file that holds the process id while the server runs. */
public final class PidFile {
    private PidFile() {}

    public static void install(Engine engine) {
        Setting<String> name = engine.config().text("pidfile", "").with(Setting.Trait.IMMUTABLE);
        engine.lifecycle().onStart(() -> {
            if (!name.get().isEmpty()) {
                write(engine, name.get());
            }
        });
    }

    /** The stock files name a folder that only root may write to, so failing is no reason not to start. */
    private static void write(Engine engine, String name) {
        try {
            Path file = Files.writeString(
                    engine.config().fileToCreate(name), ProcessHandle.current().pid() + "\n");
            engine.lifecycle().onClose(() -> delete(file));
        } catch (IOException e) {
            engine.log().warning("Can't write the pidfile: " + e);
        }
    }

    private static void delete(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
