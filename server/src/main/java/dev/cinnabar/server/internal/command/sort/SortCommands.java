package dev.cinnabar.server.internal.command.sort;

import static dev.cinnabar.server.internal.engine.Flag.DENYOOM;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.WRITE;
import static dev.cinnabar.server.internal.engine.KeyAccess.OVERWRITES;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.command.core.PartialSort;
import dev.cinnabar.server.internal.command.core.Scores;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.KeySpec;
import dev.cinnabar.server.internal.engine.Mode;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Database;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.KeyEvent;
import dev.cinnabar.server.internal.storage.store.ValueType;
import dev.cinnabar.server.internal.storage.value.Cursor;
import dev.cinnabar.server.internal.storage.value.ListValue;
import dev.cinnabar.server.internal.storage.value.SetValue;
import dev.cinnabar.server.internal.storage.value.SortedSetValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** SORT and SORT_RO. Text is ordered by its bytes, so the result is the same on every machine. */
public final class SortCommands implements CommandFamily {
    private static final String USAGE = "<key> [BY <pattern:pattern>] [LIMIT <offset:int> <count:int>]"
            + " [GET <pattern:pattern>] ... [ASC|DESC] [ALPHA]";

    private static final KeyEvent STORED = KeyEvent.Kind.LIST.event("sortstore");
    private static final Comparator<@Nullable Bytes> MISSING_FIRST = Comparator.nullsFirst(Comparator.naturalOrder());

    /** The objects that stand for an element while it is sorted. */
    private static final int ITEM_BYTES = 128;

    /** If less than this part of the elements is wanted, picking them out is quicker than sorting all. */
    private static final int MOSTLY_WANTED_PARTS = 8;

    /** An element with what it is sorted by: a number, or a text that may be missing. */
    private static final class Item {
        private static final Bytes NOTHING = new Bytes();

        Bytes element = NOTHING;
        double number;

        @Nullable
        Bytes text;

        /** Shows an element through views, which last until the next lookup. */
        void weigh(Session client, Bytes view, SortOptions options) {
            Bytes weight = options.by == null ? view : options.by.lookUp(client.db(), view);
            element = view;
            text = options.alphabetical ? weight : null;
            number = options.alphabetical || weight == null
                    ? 0
                    : Scores.parseOrNaN(client, weight, options.target != null);
            if (Double.isNaN(number)) {
                throw Errors.of("One or more scores can't be converted into double");
            }
        }

        /** Of the number and the text only one is in use. */
        long rank() {
            return text == null ? Doubles.sortKey(number) : Long.reverseBytes(text.prefix()) >>> 1;
        }

        @SuppressWarnings("ReferenceEquality") // Without BY, the text is the very view of the element.
        Item detach() {
            Bytes copy = element.copy();
            text = text == element ? copy : text == null ? null : text.copy();
            element = copy;
            return this;
        }
    }

    @Override
    public void define(CommandTable table) {
        table.group("generic", Category.LIST, Category.SET, Category.SORTEDSET, Category.DANGEROUS);
        // The keys of BY and GET depend on the data, so none can be named.
        KeySpec patterns = new KeySpec.Unknown(READS);
        table.add("sort", -2, "Sorts a list, set or sorted set, and returns or stores the result")
                .usage(USAGE + " [STORE <destination:key2>]")
                .flags(WRITE, DENYOOM)
                .key(READS)
                .keys(patterns)
                .keys(new KeySpec.Unknown(OVERWRITES))
                .keysFoundBy(SortOptions::findKeys)
                .run((client, args, reply) -> sort(client, args, reply, true));
        table.add("sort_ro", -2, "Returns a list, set or sorted set in order")
                .usage(USAGE)
                .flags(READONLY)
                .key(READS)
                .keys(patterns)
                .run((client, args, reply) -> sort(client, args, reply, false));
    }

    private void sort(Session client, Args args, Reply reply, boolean mayStore) {
        SortOptions options = new SortOptions(
                args,
                mayStore,
                client.engine().mode() == Mode.CLUSTER,
                () -> client.engine().authentication().permitsAnyKey(client, args));
        Database db = client.db();
        Entry source = db.read(args.at(1));
        List<Bytes> elements = source == null ? List.of() : select(client, source, options);
        if (options.target != null) {
            store(client, options.target, elements, options, reply);
            return;
        }
        reply.array((long) elements.size() * Math.max(1, options.gets.size()));
        for (int i = 0; i < elements.size() && !reply.isAbandoned(); i++) {
            project(db, elements.get(i), options, reply::bulkOrNil);
        }
    }

    private static void project(Database db, Bytes element, SortOptions options, Consumer<@Nullable Bytes> sink) {
        if (options.gets.isEmpty()) {
            sink.accept(element);
        }
        for (KeyPattern pattern : options.gets) {
            sink.accept(pattern.lookUp(db, element));
        }
    }

    private void store(Session client, Bytes target, List<Bytes> elements, SortOptions options, Reply reply) {
        Database db = client.db();
        // A GET pattern may refer to the destination, so all values are read before it is replaced.
        List<Bytes> values = new ArrayList<>();
        Heap.Tally copies = new Heap.Tally();
        for (Bytes element : elements) {
            project(db, element, options, value -> {
                copies.add(ITEM_BYTES + (value == null ? 0L : value.length()));
                values.add(value == null ? new Bytes() : value.copy());
            });
        }
        Heap.require(copies.bytes()); // the list's own copy, before the target is replaced
        if (options.alphabetical && options.by != null && !values.isEmpty()) {
            replicateTies(client, target, values, copies.bytes());
        }
        if (values.isEmpty()) {
            db.delete(target);
        } else {
            ListValue list = ListValue.create(db, db.write(target), target);
            values.forEach(value -> list.push(false, value));
            list.entry().changed(STORED, values.size());
        }
        reply.integer(values.size());
    }

    /** Redis, Valkey and this server order ties differently, so the result is journalled instead of the command. */
    private void replicateTies(Session client, Bytes target, List<Bytes> values, long bytes) {
        if (client.kind() == Session.Kind.PRIMARY) {
            client.engine()
                    .mixedReplication()
                    .mayDifferFromPrimary("The primary has sent SORT with BY, ALPHA and STORE. Where weights are equal,"
                            + " the stored list may differ here.");
        }
        if (client.isJournalled() && client.engine().journal().tryReserve(bytes + 2L * target.length())) {
            List<Bytes> words = new ArrayList<>(List.of(target));
            words.addAll(values);
            client.journalAsDeletion(target);
            client.journalAs("RPUSH", words);
        }
    }

    /** Copies of the elements that the options ask for, in order. */
    private static List<Bytes> select(Session client, Entry source, SortOptions options) {
        boolean isSet = source.is(ValueType.SET);
        if (!isSet && !source.is(ValueType.LIST) && !source.is(ValueType.ZSET)) {
            throw Errors.WRONG_TYPE;
        }
        long size = source.size();
        long from = Math.min(options.offset, size);
        long count = options.count < 0 ? size - from : Math.min(options.count, size - from);
        if (options.unsorted && isSet && (options.target != null || !client.mayBlock())) {
            // A set's order differs between servers. A result that is stored or that a script sees must not, so it is
            // sorted.
            options.unsorted = false;
            options.alphabetical = true;
            options.by = null;
        }
        long copied = options.unsorted ? count : size;
        Heap.require(copied * (ITEM_BYTES + source.footprint() / size));
        if (options.unsorted) {
            return count == 0 ? List.of() : copy(cursorAt(source, from, options.descending), count);
        }
        boolean byOwnNumbers = options.by == null && !options.alphabetical;
        if (byOwnNumbers && (from + count) * MOSTLY_WANTED_PARTS >= size) {
            IntegerSort integers = new IntegerSort(Math.toIntExact(size));
            if (source.is(ValueType.LIST)
                    ? integers.addAll(new ListValue(source))
                    : integers.addAll(cursorAt(source, 0, false))) {
                return integers.sorted((int) from, (int) count, options.descending);
            }
        }
        Comparator<Item> order = order(options, source.is(ValueType.LIST));
        PartialSort<Item> best = new PartialSort<>(from + count, Item::rank, order, options.descending);
        Heap.Tally weights = new Heap.Tally();
        Item item = new Item();
        for (Cursor cursor = cursorAt(source, 0, false); cursor.next(); ) {
            item.weigh(client, cursor.member(), options);
            if (best.admits(item)) {
                weights.add(options.by == null || item.text == null ? 0 : item.text.length());
                best.add(item.detach());
                item = new Item();
            }
        }
        List<Bytes> elements = new ArrayList<>((int) count);
        for (Item kept : best.sorted().subList((int) from, (int) (from + count))) {
            elements.add(kept.element);
        }
        return elements;
    }

    private static Cursor cursorAt(Entry source, long skipped, boolean backwards) {
        long index = backwards ? source.size() - 1 - skipped : skipped;
        if (source.is(ValueType.LIST)) {
            return new ListValue(source).cursorAt(index, backwards);
        } else if (source.is(ValueType.ZSET)) {
            return new SortedSetValue(source).cursorAt((int) index, backwards);
        }
        Cursor cursor = new SetValue(source).cursor();
        for (long i = 0; i < skipped; i++) {
            cursor.next();
        }
        return cursor;
    }

    private static List<Bytes> copy(Cursor cursor, long count) {
        List<Bytes> elements = new ArrayList<>((int) count);
        while (elements.size() < count && cursor.next()) {
            elements.add(cursor.member().copy());
        }
        return elements;
    }

    private static Comparator<Item> order(SortOptions options, boolean isList) {
        if (!options.alphabetical) {
            return (a, b) -> a.number == b.number ? a.element.compareTo(b.element) : a.number < b.number ? -1 : 1;
        }
        Comparator<Item> byText = (a, b) -> MISSING_FIRST.compare(a.text, b.text);
        return isList ? byText : byText.thenComparing(item -> item.element);
    }
}
