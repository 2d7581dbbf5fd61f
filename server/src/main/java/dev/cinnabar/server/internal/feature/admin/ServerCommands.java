package dev.cinnabar.server.internal.feature.admin;

import static dev.cinnabar.server.internal.engine.Flag.ADMIN;
import static dev.cinnabar.server.internal.engine.Flag.FAST;
import static dev.cinnabar.server.internal.engine.Flag.LOADING;
import static dev.cinnabar.server.internal.engine.Flag.NOSCRIPT;
import static dev.cinnabar.server.internal.engine.Flag.READONLY;
import static dev.cinnabar.server.internal.engine.Flag.STALE;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.config.Dialect;
import dev.cinnabar.server.internal.base.resp.Args;
import dev.cinnabar.server.internal.base.resp.Reply;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.ModuleInfo;
import dev.cinnabar.server.internal.engine.Session;
import dev.cinnabar.server.internal.engine.Tip;
import java.time.Instant;

/** TIME, LOLWUT and MODULE. */
public final class ServerCommands implements CommandFamily {
    private static final int CRYSTAL_RADIUS = 4;

    private final String version;

    public ServerCommands(String version) {
        this.version = version;
    }

    @Override
    public void define(CommandTable table) {
        table.group("server");
        table.add("time", 1, "Returns the server's time")
                .tips(Tip.NONDETERMINISTIC_OUTPUT)
                .flags(LOADING, STALE, FAST)
                .run((client, args, reply) -> {
                    Instant now = client.engine().clock().instant();
                    reply.array(2);
                    reply.bulk(Bytes.of(now.getEpochSecond()));
                    reply.bulk(Bytes.of(now.getNano() / 1000));
                });
        table.add("lolwut", -1, "Draws a crystal, and names the version")
                .usage("[VERSION <version:int>]")
                .flags(READONLY, FAST)
                .run(this::draw);
        table.add("module|list", 2, "Lists the extensions")
                .tips(Tip.NONDETERMINISTIC_ORDER)
                .flags(ADMIN, NOSCRIPT)
                .run((client, args, reply) -> ModuleInfo.list(table.modules(), reply));
    }

    private void draw(Session client, Args args, Reply reply) {
        if (args.count() >= 3 && args.is(1, "version")) {
            args.longAt(2); // only checked: VERSION does not change the output
        }
        StringBuilder picture = new StringBuilder();
        for (int row = -CRYSTAL_RADIUS; row <= CRYSTAL_RADIUS; row++) {
            int width = CRYSTAL_RADIUS + 1 - Math.abs(row);
            picture.append(" ".repeat(2 * Math.abs(row)));
            picture.append((row < 0 ? "//" : row == 0 ? "<<" : "\\\\").repeat(width));
            picture.append((row < 0 ? "\\\\" : row == 0 ? ">>" : "//").repeat(width))
                    .append('\n');
        }
        Dialect dialect = client.engine().dialect();
        reply.text(picture + "Cinnabar ver. " + version + ", following " + dialect.title() + " ver. "
                + dialect.version() + "\n");
    }
}
