package dev.cinnabar.server.internal.command.core;

import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.KeyAccess.READS;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.bytes.Heap;
import dev.cinnabar.server.internal.base.error.Errors;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.Category;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.storage.store.Entry;
import dev.cinnabar.server.internal.storage.store.ValueType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** LCS: the longest common subsequence of two strings. */
public final class LcsCommand implements CommandFamily {
    /** A stretch of the subsequence that is contiguous in both strings. */
    private record Match(int firstStart, int secondStart, int length) {}

    @Override
    public void define(CommandTable table) {
        table.group("string", Category.STRING);
        table.add("lcs", -3, "Finds the longest common subsequence of two strings")
                .usage("<key1:key> <key2:key> [LEN] [IDX] [MINMATCHLEN <length:int>] [WITHMATCHLEN]")
                .flags(READONLY)
                .keys(1, 2, 1, READS)
                .run(LcsCommand::run);
    }

    private static void run(Session client, Args args, Reply reply) {
        Bytes first = string(client, args.at(1));
        Bytes second = string(client, args.at(2));
        Set<String> flags = new HashSet<>();
        long minLength = 0;
        for (int i = 3; i < args.count(); i++) {
            switch (args.keyword(i)) {
                case "len", "idx", "withmatchlen" -> flags.add(args.keyword(i));
                case "minmatchlen" -> minLength = args.longAt(++i);
                default -> throw Errors.SYNTAX;
            }
        }
        if (flags.contains("len") && flags.contains("idx")) {
            throw Errors.of("If you want both the length and indexes, please just use IDX.");
        }
        long cells = (first.length() + 1L) * (second.length() + 1L);
        if (cells > Math.min(client.engine().sessions().maxBulkBytes(), Integer.MAX_VALUE) / Integer.BYTES) {
            throw Errors.of("Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
        }
        List<Match> matches = matches(first, second);
        int total = matches.stream().mapToInt(Match::length).sum();
        if (flags.contains("idx")) {
            positions(matches, minLength, flags.contains("withmatchlen"), total, reply);
        } else if (flags.contains("len")) {
            reply.integer(total);
        } else {
            byte[] text = new byte[total];
            for (Match match : matches) {
                total -= match.length;
                first.slice(match.firstStart, match.firstStart + match.length).copyTo(text, total);
            }
            reply.bulk(new Bytes(text));
        }
    }

    private static Bytes string(Session client, Bytes key) {
        Entry entry = client.db().read(key);
        if (entry != null && !entry.is(ValueType.STRING)) {
            throw Errors.of("The specified keys must contain string values");
        }
        return entry == null ? new Bytes() : entry.value();
    }

    /**
     * The table of lengths, with one bit per cell: whether the cell is no longer than its left neighbour. Each row
     * follows from the one above with one long addition (Crochemore, Iliopoulos, Pinzon and Reid, 2001).
     */
    private static long[] levelCells(Bytes first, Bytes second, int words) {
        Heap.require((first.length() + Math.min(first.length(), 256L)) * words * Long.BYTES);
        long[][] places = new long[256][];
        long[] level = new long[first.length() * words];
        for (int i = 0; i < first.length(); i++) {
            int letter = first.at(i) & 0xFF;
            if (places[letter] == null) {
                places[letter] = placesOf(first.at(i), second, words);
            }
            long carry = 0;
            for (int word = 0; word < words; word++) {
                long above = i == 0 ? -1 : level[(i - 1) * words + word];
                long matching = above & places[letter][word];
                long sum = above + matching + carry;
                carry = (matching | (above & ~sum)) >>> 63;
                level[i * words + word] = sum | (above & ~matching);
            }
        }
        return level;
    }

    private static long[] placesOf(byte letter, Bytes text, int words) {
        long[] places = new long[words];
        for (int i = 0; i < text.length(); i++) {
            places[i / Long.SIZE] |= (text.at(i) == letter ? 1L : 0) << i;
        }
        return places;
    }

    /** The matches from last to first. */
    private static List<Match> matches(Bytes first, Bytes second) {
        int width = second.length();
        int words = (width + Long.SIZE - 1) / Long.SIZE;
        long[] level = levelCells(first, second, words);
        List<Match> matches = new ArrayList<>();
        for (int i = first.length() - 1, j = width - 1; i >= 0 && j >= 0; ) {
            int length = 0;
            for (; i >= 0 && j >= 0 && first.at(i) == second.at(j); i--, j--) {
                length++;
            }
            if (length > 0) {
                matches.add(new Match(i + 1, j + 1, length));
            } else if ((level[i * words + j / Long.SIZE] >>> j & 1) == 0) {
                i--;
            } else {
                j--;
            }
        }
        return matches;
    }

    private static void positions(List<Match> all, long minLength, boolean withLengths, int total, Reply reply) {
        List<Match> matches =
                all.stream().filter(match -> match.length >= minLength).toList();
        reply.map(2);
        reply.bulk("matches");
        reply.array(matches.size());
        for (Match match : matches) {
            reply.array(withLengths ? 3 : 2);
            for (long start : new long[] {match.firstStart, match.secondStart}) {
                reply.array(2);
                reply.integer(start);
                reply.integer(start + match.length - 1);
            }
            if (withLengths) {
                reply.integer(match.length);
            }
        }
        reply.bulk("len");
        reply.integer(total);
    }
}
