package dev.cinnabar.server.internal.feature.admin;

import dev.cinnabar.server.internal.base.resp.Reply;

/** A map in a reply that counts its fields as they are written. */
final class DeferredMap {
    private final Reply reply;
    private final int header;
    private int fields;

    DeferredMap(Reply reply) {
        this.reply = reply;
        header = reply.defer();
    }

    /** Writes a field's name. The caller must then write one value. */
    Reply field(String name) {
        fields++;
        reply.bulk(name);
        return reply;
    }

    void finish() {
        reply.finish(header, Reply.Aggregate.MAP, fields);
    }
}
