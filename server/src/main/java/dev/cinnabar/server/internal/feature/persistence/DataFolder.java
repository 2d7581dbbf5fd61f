package dev.cinnabar.server.internal.feature.persistence;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Durability;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The folder that holds a server's files. It is locked, and created if need be, before the first is written. */
public final class DataFolder {
    private static final String LOCK_FILE = "cinnabar.lock";
    private static final String TEMPORARY_PREFIX = "cinnabar-temp-";
    /** Closing any channel to a file drops the process's lock on it, so this JVM must never open one twice. */
    private static final Set<Path> LOCKED_IN_THIS_JVM = ConcurrentHashMap.newKeySet();

    private final Engine engine;
    private final Setting<Path> setting;
    private boolean chosen;
    private @Nullable Path lockedPath;
    private @Nullable Path lockedRealPath;
    private @Nullable FileChannel lock;

    DataFolder(Engine engine) {
        this.engine = engine;
        setting = engine.config().shared().dir;
    }

    /** Declares a setting that names a file in the folder. */
    static Setting<String> fileName(Config config, String name, String initial) {
        Function<String, String> parser = text -> {
            if (!isPlainName(text)) {
                throw new ConfigException(
                        name + " can't be a path, just a " + (name.contains("dir") ? "dirname" : "filename"));
            }
            return text;
        };
        return config.declare(name, initial, parser, Function.identity());
    }

    static boolean isPlainName(String name) {
        return name.matches("[^/\\\\\\x00]+") && !name.equals(".") && !name.equals("..");
    }

    /** Lets CONFIG SET move the server to another folder, unless it is {@code inUse}. */
    void allowChangeUnless(BooleanSupplier inUse) {
        setting.onChange(() -> {
            if (!Files.isDirectory(path()) && !setting.isDefault() && !path().equals(lockedPath)) {
                throw new ConfigException("No such file or directory");
            } else if (lock != null && !path().equals(lockedPath)) {
                if (inUse.getAsBoolean()) {
                    throw new ConfigException("the append-only log is on, or a file is being read or written");
                }
                unlock();
            }
            chosen |= !setting.isDefault();
        });
    }

    /** An embedded server has no folder unless it was given one. */
    boolean isAvailable() {
        return !engine.isEmbedded() || chosen || engine.config().wasGiven(setting);
    }

    Path path() {
        return setting.get();
    }

    Path resolve(String name) {
        return path().resolve(name);
    }

    /** A place for a file that is not yet whole. What a crash leaves there is deleted when the folder is next locked. */
    Path temporary(String purpose) throws IOException {
        lock();
        return resolve(TEMPORARY_PREFIX + purpose);
    }

    void lock() throws IOException {
        if (lock != null) {
            return;
        } else if (!isAvailable()) {
            throw new IOException("this embedded server keeps its data in memory: give it a folder with dir(...)");
        }
        if (!Files.isDirectory(path())) {
            Files.createDirectories(path());
            Durability.syncFolder(requireNonNull(path().getParent()));
        }
        Path real = path().toRealPath();
        IOException taken = new IOException("another server is using the folder " + path());
        if (!LOCKED_IN_THIS_JVM.add(real)) {
            throw taken;
        }
        try {
            lock = FileChannel.open(resolve(LOCK_FILE), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            if (lock.tryLock() == null) {
                throw taken;
            }
            for (Path file : list(path())) {
                if (name(file).startsWith(TEMPORARY_PREFIX)) {
                    Files.delete(file);
                }
            }
        } catch (IOException | OverlappingFileLockException e) {
            release(real);
            throw e instanceof IOException failure ? failure : taken;
        }
        lockedPath = path();
        lockedRealPath = real;
    }

    void unlock() {
        if (lockedRealPath != null) {
            release(lockedRealPath);
        }
    }

    private void release(Path real) {
        try {
            if (lock != null) {
                lock.close();
            }
        } catch (IOException e) {
            engine.log().warning("Can't release the lock on " + real + ": " + describe(e));
        }
        LOCKED_IN_THIS_JVM.remove(real);
        lock = null;
        lockedPath = null;
        lockedRealPath = null;
    }

    /** Puts a file in the place of another in one step. It lasts through a power cut once its folder is synced. */
    static void move(Path from, Path to) throws IOException {
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Renames a file or folder that no start must load to a name that is free, and returns its new place. */
    Path setAside(Path file) throws IOException {
        Path aside = resolve(name(file) + ".superseded");
        for (int number = 2; holds(aside); number++) {
            aside = resolve(name(file) + ".superseded." + number);
        }
        move(file, aside);
        Durability.syncFolder(path());
        return aside;
    }

    /** The files in a folder; none if there is no such folder. */
    static List<Path> list(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.toList();
        }
    }

    /** Unlike {@link Files#exists}, it does not take a file that cannot be examined for one that is absent. */
    static boolean holds(Path file) {
        return !Files.notExists(file, LinkOption.NOFOLLOW_LINKS);
    }

    static String name(Path file) {
        return String.valueOf(file.getFileName());
    }

    /** The JDK leaves the reason out of the messages of the commonest failures. */
    static String describe(IOException failure) {
        if (failure instanceof AccessDeniedException) {
            return failure.getMessage() + ": permission denied";
        } else if (failure instanceof NoSuchFileException) {
            return failure.getMessage() + ": no such file or folder";
        } else if (failure instanceof FileAlreadyExistsException) {
            return failure.getMessage() + ": a file is in the way";
        }
        return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }
}
