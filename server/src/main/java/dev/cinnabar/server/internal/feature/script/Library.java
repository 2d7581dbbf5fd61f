package dev.cinnabar.server.internal.feature.script;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.resp.Reply;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A loaded library of functions. */
record Library(String name, Bytes source, List<Member> members) {
    /** A function, with what its library says of it. */
    record Member(Routine routine, @Nullable Bytes description) {}

    /** Its functions share one chunk. */
    long compiledBytes() {
        return members.get(0).routine.code().chunkBytes();
    }

    /** Writes its entry in FUNCTION LIST. */
    void describe(Reply reply, boolean withCode) {
        reply.map(withCode ? 4 : 3);
        reply.bulk("library_name");
        reply.bulk(name);
        reply.bulk("engine");
        reply.bulk("LUA");
        reply.bulk("functions");
        reply.array(members.size());
        for (Member member : members) {
            reply.map(3);
            reply.bulk("name");
            reply.bulk(member.routine.name());
            reply.bulk("description");
            reply.bulkOrNil(member.description);
            reply.bulk("flags");
            Set<ScriptFlag> flags = requireNonNull(member.routine.flags());
            reply.set(flags.size());
            flags.forEach(flag -> reply.simple(Config.spell(flag)));
        }
        if (withCode) {
            reply.bulk("library_code");
            reply.bulk(source);
        }
    }
}
