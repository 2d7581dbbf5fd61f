package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Glob;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.error.CommandException;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.Table;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.KeyedCursor;
import dev.cinnabar.server.internal.storage.value.KeyedValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** KEYS and the SCAN family. An element that is there throughout a scan comes exactly once. */
public final class ScanCommands implements CommandFamily {
    private static final String CURSOR = "<cursor:int> [MATCH <pattern:pattern>] [COUNT <count:int>]";

    private static final CommandException TOO_COMPLEX = Errors.of("the pattern is too complex");
    private static final int DEFAULT_COUNT = 10;
    private static final int KEYS_PER_STEP = 256;

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.KEYSPACE);
        table.add("scan", -2, "Returns the next page of keys")
                .usage(CURSOR + " [TYPE <type>]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT, Tip.SPECIAL_REQUEST, Tip.SPECIAL_REPLY)
                .flags(READONLY)
                .run(ScanCommands::scanKeys);
        table.add("keys", 2, "Returns the keys that match a pattern")
                .usage("<pattern:pattern>")
                .tips(Tip.NONDETERMINISTIC_ORDER, Tip.TO_ALL_SHARDS)
                .flags(READONLY)
                .categories(Category.DANGEROUS)
                .run(ScanCommands::keys);
        table.group("hash", Category.HASH);
        table.add("hscan", -3, "Returns the next page of a hash")
                .usage("<key> " + CURSOR + " [NOVALUES]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run((client, args, reply) -> scanMembers(client, args, reply, ValueType.HASH));
        table.group("set", Category.SET);
        table.add("sscan", -3, "Returns the next page of a set")
                .usage("<key> " + CURSOR)
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run((client, args, reply) -> scanMembers(client, args, reply, ValueType.SET));
        table.group("sorted-set", Category.SORTEDSET);
        table.add("zscan", -3, "Returns the next page of a sorted set")
                .usage("<key> " + CURSOR + " [NOSCORES]")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(READONLY)
                .key(READS)
                .run((client, args, reply) -> scanMembers(client, args, reply, ValueType.ZSET));
    }

    private static void keys(Session client, Args args, Reply reply) {
        Page page = new Page(reply, args.at(1));
        Bytes key = new Bytes();
        for (int cursor = 0; cursor != Table.END && !reply.isAbandoned(); ) {
            cursor = client.db().scan(cursor, KEYS_PER_STEP, entry -> page.offer(entry.key(key)));
        }
        page.finish();
    }

    private static void scanKeys(Session client, Args args, Reply reply) {
        int cursor = cursor(args.at(1));
        Options options = new Options(client, args, 2, null);
        Heap.require((long) Math.min(options.count, client.db().size()) * Args.VIEW_BYTES);
        List<Bytes> keys = new ArrayList<>();
        int next = client.db().scan(cursor, options.count, entry -> {
            if (options.type == null || entry.typeName().equals(options.type)) {
                keys.add(entry.key());
            }
        });
        Page page = beginPage(reply, next, options.pattern);
        keys.forEach(page::offer);
        page.finish();
    }

    private static void scanMembers(Session client, Args args, Reply reply, ValueType type) {
        int from = cursor(args.at(2));
        Entry entry = client.db().read(args.at(1), type);
        if (entry == null) {
            beginPage(reply, Table.END, null).finish();
            return;
        }
        Options options = new Options(client, args, 3, type);
        KeyedCursor cursor = KeyedValue.at(entry).page(from, options.count);
        Page page = beginPage(reply, cursor.resumeAt(), options.pattern);
        while (cursor.next()) {
            if (page.offer(cursor.member()) && options.withValues && type != ValueType.SET) {
                page.add(type == ValueType.HASH ? cursor.value() : Doubles.toBytes(cursor.score()));
            }
        }
        page.finish();
    }

    private static Page beginPage(Reply reply, int next, @Nullable Bytes pattern) {
        reply.array(2);
        reply.bulk(Bytes.of(next == Table.END ? 0 : next));
        return new Page(reply, pattern);
    }

    private static int cursor(Bytes text) {
        try {
            long cursor = Long.parseUnsignedLong(text.toString());
            return cursor < 0 || cursor > Table.END ? Table.END : (int) cursor;
        } catch (NumberFormatException e) {
            throw Errors.of("invalid cursor");
        }
    }

    /** An array of the names that match. */
    private static final class Page {
        private final Reply reply;
        private final @Nullable Bytes pattern;
        private final Bytes prefix;
        private final int deferred;
        private long size;

        Page(Reply reply, @Nullable Bytes pattern) {
            this.reply = reply;
            this.pattern = pattern;
            this.prefix = pattern == null ? new Bytes() : Glob.literalPrefix(pattern);
            this.deferred = reply.defer();
        }

        boolean offer(Bytes name) {
            boolean matches = pattern == null
                    || (name.length() >= prefix.length()
                            && prefix.isAt(name.array(), name.offset())
                            && Glob.matches(pattern, name, TOO_COMPLEX));
            if (matches) {
                add(name);
            }
            return matches;
        }

        void add(Bytes item) {
            reply.bulk(item);
            size++;
        }

        void finish() {
            reply.finishArray(deferred, size);
        }
    }

    private static final class Options {
        int count = DEFAULT_COUNT;
        boolean withValues = true;

        @Nullable
        Bytes pattern;

        @Nullable
        String type;

        /** {@code scanned} is null for a scan of keys. */
        Options(Session client, Args args, int first, @Nullable ValueType scanned) {
            for (int i = first; i < args.count(); i++) {
                switch (args.keyword(i)) {
                    case "count" -> count = count(args.longAt(++i));
                    case "match" -> pattern = args.at(++i);
                    case "type" -> type = type(client, args.at(++i), scanned);
                    case "novalues" ->
                        omitValues(scanned == ValueType.HASH, "NOVALUES option can only be used in HSCAN");
                    case "noscores" ->
                        omitValues(scanned == ValueType.ZSET, "NOSCORES option can only be used in ZSCAN");
                    default -> throw Errors.SYNTAX;
                }
            }
        }

        private void omitValues(boolean allowed, String refusal) {
            if (!allowed) {
                throw Errors.of(refusal);
            }
            withValues = false;
        }

        private static int count(long wanted) {
            if (wanted < 1) {
                throw Errors.SYNTAX;
            }
            return (int) Math.min(wanted, Integer.MAX_VALUE);
        }

        private static String type(Session client, Bytes name, @Nullable ValueType scanned) {
            if (scanned != null) {
                throw Errors.SYNTAX;
            }
            Stream<String> own = Arrays.stream(ValueType.values())
                    .filter(type -> type != ValueType.EXTENSION)
                    .map(ValueType::label);
            Optional<String> known = Stream.concat(own, client.keyspace().extensionTypes().labels().stream())
                    .filter(name.toString()::equalsIgnoreCase)
                    .findFirst();
            if (known.isEmpty() && client.engine().dialect().scanRefusesUnknownType()) {
                throw Errors.unsupported("unknown type name '" + name + "'");
            }
            return known.orElse("");
        }
    }
}
