package dev.cinnabar.server.persistence;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.CopyOption;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A view of a real folder that knows what has been synced. It can fill up, fail to sync, and lose power, which leaves a
 * copy of the folder with all that was synced and a random share of the rest.
 */
final class SimulatedDisk extends ForwardingFileSystem {
    private final Path realRoot;
    private final Node root;
    private long room = Long.MAX_VALUE / 2;
    private boolean admitsToBeingFull;
    private boolean syncFails;
    private int operationsLeft = -1;
    private Path remains;
    private Random random;

    /** A file or a folder, whatever its name is now. */
    private static final class Node {
        boolean isFolder;
        byte[] written = {};
        byte[] synced = {};
        Map<String, Node> names = new TreeMap<>();
        Map<String, Node> syncedNames = new TreeMap<>();
    }

    SimulatedDisk(Path folder) throws IOException {
        realRoot = folder;
        root = scan(folder);
    }

    Path root() {
        return wrap(realRoot);
    }

    synchronized void cutPowerAfter(int operations, Path target, long seed) {
        operationsLeft = operations;
        remains = target;
        random = new Random(seed);
    }

    /** A disk that does not {@code admit} it fails without warning, as one with a quota does. */
    synchronized void setRoom(long bytes, boolean admit) {
        room = bytes;
        admitsToBeingFull = admit;
    }

    synchronized void setSyncFails(boolean fails) {
        syncFails = fails;
    }

    @Override
    synchronized long usableBytes() {
        return admitsToBeingFull ? room : TOTAL_BYTES;
    }

    @Override
    public synchronized FileChannel newFileChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... unused) throws IOException {
        if (options.contains(StandardOpenOption.CREATE)) {
            operate();
        }
        FileChannel real = FileChannel.open(unwrap(path), options);
        Node node = options.contains(StandardOpenOption.CREATE)
                ? parent(path).names.computeIfAbsent(name(path), name -> new Node())
                : node(unwrap(path));
        if (options.contains(StandardOpenOption.TRUNCATE_EXISTING)) {
            node.written = new byte[0];
        }
        return new ForwardingChannel(real) {
            @Override
            public int write(ByteBuffer source, long position) throws IOException {
                return writeTo(node, real, source, (int) position);
            }

            @Override
            public FileChannel truncate(long size) throws IOException {
                real.truncate(size);
                node.written = Arrays.copyOf(node.written, (int) size);
                return this;
            }

            @Override
            public void force(boolean metadata) throws IOException {
                sync(node);
            }
        };
    }

    @Override
    public synchronized void createDirectory(Path path, FileAttribute<?>... unused) throws IOException {
        operate();
        Files.createDirectory(unwrap(path));
        parent(path).names.put(name(path), scan(unwrap(path)));
    }

    @Override
    public synchronized void delete(Path path) throws IOException {
        operate();
        Files.delete(unwrap(path));
        parent(path).names.remove(name(path));
    }

    @Override
    public synchronized void move(Path from, Path to, CopyOption... options) throws IOException {
        operate();
        Files.move(unwrap(from), unwrap(to), options);
        parent(to).names.put(name(to), parent(from).names.remove(name(from)));
    }

    private synchronized int writeTo(Node node, FileChannel real, ByteBuffer source, int position) throws IOException {
        operate();
        int length = (int) Math.min(source.remaining(), room + Math.max(0, node.written.length - position));
        if (length == 0) {
            throw new IOException("No space left on device");
        }
        byte[] bytes = new byte[length];
        source.get(bytes);
        real.write(ByteBuffer.wrap(bytes), position);
        room -= Math.max(0, position + length - node.written.length);
        node.written = Arrays.copyOf(node.written, Math.max(node.written.length, position + length));
        System.arraycopy(bytes, 0, node.written, position, length);
        return length;
    }

    private synchronized void sync(Node node) throws IOException {
        operate();
        if (syncFails) {
            throw new IOException("Input/output error");
        }
        node.synced = node.written;
        node.syncedNames = new TreeMap<>(node.names);
    }

    private void operate() throws IOException {
        if (operationsLeft > 0) {
            operationsLeft--;
        } else if (operationsLeft == 0) {
            if (Files.notExists(remains)) {
                leave(root, remains);
            }
            throw new IOException("the power is off");
        }
    }

    private void leave(Node node, Path target) throws IOException {
        if (node.isFolder) {
            Files.createDirectory(target);
            for (var child : (random.nextInt(3) == 0 ? node.names : node.syncedNames).entrySet()) {
                leave(child.getValue(), target.resolve(child.getKey()));
            }
            return;
        }
        int unsynced = node.written.length - node.synced.length;
        Files.write(
                target,
                switch (unsynced <= 0 ? 0 : random.nextInt(3)) {
                    case 0 -> node.synced;
                    case 1 -> Arrays.copyOf(node.written, node.synced.length + random.nextInt(unsynced));
                    default -> Arrays.copyOf(node.synced, node.written.length);
                });
    }

    private static Node scan(Path path) throws IOException {
        Node node = new Node();
        node.isFolder = Files.isDirectory(path);
        if (node.isFolder) {
            try (Stream<Path> children = Files.list(path)) {
                for (Path child : children.toList()) {
                    node.names.put(name(child), scan(child));
                }
            }
            node.syncedNames.putAll(node.names);
        } else {
            node.written = Files.readAllBytes(path);
            node.synced = node.written;
        }
        return node;
    }

    private Node parent(Path path) {
        return node(unwrap(path).getParent());
    }

    private Node node(Path real) {
        return real.equals(realRoot) ? root : node(real.getParent()).names.get(name(real));
    }

    private static String name(Path path) {
        return path.getFileName().toString();
    }
}
