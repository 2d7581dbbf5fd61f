package dev.cinnabar.server.internal;

import dev.cinnabar.server.extension.Extension;
import dev.cinnabar.server.internal.base.config.InertSettings;
import dev.cinnabar.server.internal.base.config.StandaloneSettings;
import dev.cinnabar.server.internal.command.array.ArrayCommands;
import dev.cinnabar.server.internal.command.bitmap.BitmapCommands;
import dev.cinnabar.server.internal.command.core.ClientCommands;
import dev.cinnabar.server.internal.command.core.ConnectionCommands;
import dev.cinnabar.server.internal.command.core.CounterCommands;
import dev.cinnabar.server.internal.command.core.DatabaseCommands;
import dev.cinnabar.server.internal.command.core.ExpiryCommands;
import dev.cinnabar.server.internal.command.core.HashCommands;
import dev.cinnabar.server.internal.command.core.KeyCommands;
import dev.cinnabar.server.internal.command.core.LcsCommand;
import dev.cinnabar.server.internal.command.core.ListCommands;
import dev.cinnabar.server.internal.command.core.ListPopCommands;
import dev.cinnabar.server.internal.command.core.PubSubCommands;
import dev.cinnabar.server.internal.command.core.ScanCommands;
import dev.cinnabar.server.internal.command.core.SetAlgebraCommands;
import dev.cinnabar.server.internal.command.core.SetCommands;
import dev.cinnabar.server.internal.command.core.SortedAlgebraCommands;
import dev.cinnabar.server.internal.command.core.SortedPopCommands;
import dev.cinnabar.server.internal.command.core.SortedRangeCommands;
import dev.cinnabar.server.internal.command.core.SortedSetCommands;
import dev.cinnabar.server.internal.command.core.StringCommands;
import dev.cinnabar.server.internal.command.core.TransactionCommands;
import dev.cinnabar.server.internal.command.fieldexpiry.FieldExpiryCommands;
import dev.cinnabar.server.internal.command.geo.GeoCommands;
import dev.cinnabar.server.internal.command.hyperloglog.HyperLogLogCommands;
import dev.cinnabar.server.internal.command.sort.SortCommands;
import dev.cinnabar.server.internal.command.stream.StreamCommands;
import dev.cinnabar.server.internal.engine.CommandFamily;
import dev.cinnabar.server.internal.engine.CommandTable;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.feature.acl.Acl;
import dev.cinnabar.server.internal.feature.admin.ClientAdminCommands;
import dev.cinnabar.server.internal.feature.admin.CommandCommands;
import dev.cinnabar.server.internal.feature.admin.CommandLogs;
import dev.cinnabar.server.internal.feature.admin.ConfigCommands;
import dev.cinnabar.server.internal.feature.admin.DebugCommand;
import dev.cinnabar.server.internal.feature.admin.HotKeyCommands;
import dev.cinnabar.server.internal.feature.admin.ImportMode;
import dev.cinnabar.server.internal.feature.admin.InfoCommand;
import dev.cinnabar.server.internal.feature.admin.LatencyMonitor;
import dev.cinnabar.server.internal.feature.admin.LatencyStats;
import dev.cinnabar.server.internal.feature.admin.MemoryCommands;
import dev.cinnabar.server.internal.feature.admin.Monitor;
import dev.cinnabar.server.internal.feature.admin.ObjectCommands;
import dev.cinnabar.server.internal.feature.admin.Pause;
import dev.cinnabar.server.internal.feature.admin.PidFile;
import dev.cinnabar.server.internal.feature.admin.ServerCommands;
import dev.cinnabar.server.internal.feature.admin.ShutdownCommand;
import dev.cinnabar.server.internal.feature.extension.Extensions;
import dev.cinnabar.server.internal.feature.memory.ClientEviction;
import dev.cinnabar.server.internal.feature.memory.HeapShrinker;
import dev.cinnabar.server.internal.feature.memory.MemoryLimit;
import dev.cinnabar.server.internal.feature.persistence.Persistence;
import dev.cinnabar.server.internal.feature.persistence.PersistenceCommands;
import dev.cinnabar.server.internal.feature.replication.Replication;
import dev.cinnabar.server.internal.feature.replication.ReplicationCommands;
import dev.cinnabar.server.internal.feature.script.Scripting;
import dev.cinnabar.server.internal.feature.tracking.TrackingCommands;
import dev.cinnabar.server.internal.net.Dialer;
import dev.cinnabar.server.internal.probabilistic.ProbabilisticExtension;
import dev.cinnabar.server.internal.rdb.DumpCommands;
import dev.cinnabar.server.internal.rdb.MigrateCommand;
import dev.cinnabar.server.internal.rdb.Rdb;
import dev.cinnabar.server.internal.topology.cluster.ClusterCommands;
import java.util.ArrayList;
import java.util.List;

/** Installs every command family and feature of a server on its engine. */
final class Features {
    private Features() {}

    /** A lookup defines the command families in this order until it finds its command, so the commonest come first. */
    static void install(Engine engine, Dialer dialer, List<Extension> extensions) {
        CommandTable table = engine.commands();
        Acl acl = new Acl(engine); // first, so that the users exist before anything that starts can serve a client
        Rdb rdb = new Rdb(engine.config(), engine.keyspace());
        // BGSAVE often arrives when the server is busy, and looking it up must not stall the server by defining every
        // other family first. So the persistence commands get the first place here, and are added to the list below.
        List<CommandFamily> saving = new ArrayList<>();
        table.include(defined -> saving.forEach(family -> family.define(defined)));
        table.include(new ConnectionCommands());
        table.include(new ClientCommands());
        table.include(new StringCommands(engine.config()));
        table.include(new KeyCommands());
        table.include(new ExpiryCommands());
        table.include(new HashCommands());
        table.include(new CounterCommands());
        table.include(new ListCommands());
        table.include(new ListPopCommands());
        table.include(new SetCommands());
        table.include(new SortedSetCommands());
        table.include(new SortedRangeCommands());
        table.include(new SortedPopCommands());
        Scripting scripting = new Scripting(engine, rdb);
        scripting.includeIn(table);
        table.include(new TransactionCommands());
        table.include(new PubSubCommands());
        table.include(new ScanCommands());
        table.include(new DatabaseCommands());
        table.include(new SetAlgebraCommands());
        table.include(new SortedAlgebraCommands());
        table.include(new BitmapCommands());
        table.include(new HyperLogLogCommands(engine.config()));
        table.include(new StreamCommands(engine, rdb));
        table.include(new FieldExpiryCommands(engine, rdb));
        table.include(new GeoCommands());
        table.include(new ArrayCommands(rdb));
        table.include(new SortCommands());

        table.include(new LcsCommand());
        table.include(new DumpCommands(rdb));
        table.include(new MigrateCommand(rdb, engine.info()));

        table.include(new ConfigCommands(engine));
        table.include(new InfoCommand(engine, Server.version()));
        table.include(new ServerCommands(Server.version()));
        table.include(new ShutdownCommand());
        table.include(new ClientAdminCommands());
        table.include(acl.commands());
        table.include(new ObjectCommands());
        Pause pause = new Pause(engine);
        table.include(pause);
        table.include(new ImportMode(engine));
        table.include(new TrackingCommands(engine));
        table.include(new CommandCommands(table));
        table.include(new CommandLogs(engine));
        table.include(new LatencyStats(engine));
        table.include(new LatencyMonitor(engine));
        table.include(new Monitor(engine));
        table.include(new HotKeyCommands(engine));
        table.include(new MemoryCommands(engine, MemoryLimit.install(engine)));
        table.include(new ClusterCommands());
        DebugCommand debug = new DebugCommand(engine, rdb::dump);
        table.include(debug);

        ClientEviction.install(engine);
        HeapShrinker.install(engine);
        PidFile.install(engine);
        List<CommandFamily> replicating = new ArrayList<>();
        table.include(defined -> replicating.forEach(family -> family.define(defined)));
        // Extensions define their commands last, so that none can take the name of a built-in command.
        Extensions.install(engine, rdb, List.of(new ProbabilisticExtension()), extensions);
        Persistence persistence = new Persistence(engine, rdb); // after ACL, as it serves clients while loading
        saving.add(new PersistenceCommands(persistence, debug));
        replicating.add(new ReplicationCommands(new Replication(engine, dialer, rdb, persistence, pause)));
        StandaloneSettings.declare(engine.config());
        InertSettings.declare(engine.config());
        engine.lifecycle().onStart(() -> InertSettings.reportChanges(engine.config(), engine.log()));
    }
}
