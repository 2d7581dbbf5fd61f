package dev.cinnabar.server.internal.probabilistic;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.DataType;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.ReplyWriter;
import dev.cinnabar.server.extension.Slice;
import dev.cinnabar.server.extension.UnsupportedRequest;
import dev.cinnabar.server.internal.base.bytes.Doubles;
import java.util.ArrayList;
import java.util.List;

/** What the commands of all the types share. */
final class Requests {
    static final ErrorReply NOT_FOUND = new ErrorReply("ERR not found");
    static final ErrorReply EXISTS = new ErrorReply("ERR item exists");

    private Requests() {}

    /** The value of the first key. */
    static <V> V existing(Call call, DataType<V> type, ErrorReply absent) {
        V value = call.read(1, type);
        if (value == null) {
            throw absent;
        }
        return value;
    }

    static ErrorReply wrongArity(Call call) {
        return new UnsupportedRequest("ERR wrong number of arguments for '" + call.keyword(0) + "' command");
    }

    /** The index of an option's value, which must be there. */
    static int present(Call call, int index) {
        if (index >= call.count()) {
            throw wrongArity(call);
        }
        return index;
    }

    static long between(Call call, int index, long min, long max, ErrorReply failure) {
        return between(call.longAt(index, failure), min, max, failure);
    }

    static long between(long value, long min, long max, ErrorReply failure) {
        if (value < min || value > max) {
            throw failure;
        }
        return value;
    }

    /** A request for the journal: the command, the first key, some words, and the arguments in a range. */
    static List<Slice> request(String command, Call call, List<?> words, int from, int to) {
        List<Slice> request = new ArrayList<>(List.of(Slice.of(command), call.at(1)));
        for (Object word : words) {
            request.add(
                    word instanceof Slice bytes
                            ? bytes
                            : word instanceof Double real ? Doubles.toBytes(real) : Slice.of(word.toString()));
        }
        for (int i = from; i < to; i++) {
            request.add(call.at(i));
        }
        return request;
    }

    static void field(ReplyWriter reply, String name, long value) {
        reply.simple(name);
        reply.integer(value);
    }
}
