package dev.cinnabar.server.internal.feature.persistence;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import dev.cinnabar.server.internal.engine.Engine;
import dev.cinnabar.server.internal.engine.Info;
import dev.cinnabar.server.internal.rdb.Snapshots;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Writes the RDB file: on request, by the {@code save} rules, and at shutdown. */
final class RdbSaver {
    private static final String DEFAULT_RULES = "3600 1 300 100 60 10000";

    private static final int MAX_RETRY_SECONDS = 5;

    /** Save when this much time has passed and this many changes were made. */
    private record Rule(long seconds, long changes) {}

    private final Engine engine;
    private final DataFolder folder;
    private final Snapshots snapshots;
    private final AppendLog log;
    private final KnownFiles known;
    private final Runnable onHealthChange;
    private final Setting<List<Rule>> rules;
    private final Setting<String> fileName;
    private final Setting<Boolean> stopsWrites;
    private final JobStatus job = new JobStatus();
    private @Nullable Dump background;
    private long savedChanges;
    private long savedAtMillis;

    RdbSaver(
            Engine engine,
            DataFolder folder,
            Snapshots snapshots,
            AppendLog log,
            KnownFiles known,
            Runnable onHealthChange) {
        this.known = known;
        this.engine = engine;
        this.folder = folder;
        this.snapshots = snapshots;
        this.log = log;
        this.onHealthChange = onHealthChange;
        Config config = engine.config();
        rules = config.declare(
                        "save", parse(engine.isEmbedded() ? "" : DEFAULT_RULES), RdbSaver::parse, RdbSaver::print)
                .with(Setting.Trait.WORDS, Setting.Trait.ACCUMULATES)
                .onChange(this::applyRules);
        fileName = DataFolder.fileName(config, "dbfilename", "dump.rdb").with(Setting.Trait.PROTECTED);
        stopsWrites = config.flag("stop-writes-on-bgsave-error", true).onChange(onHealthChange);
        engine.stats().onReset(job::resetCount);
    }

    private static List<Rule> parse(String text) {
        List<String> words = Config.words(text);
        List<Rule> parsed = new ArrayList<>();
        try {
            for (int i = 0; i + 1 < words.size(); i += 2) {
                parsed.add(new Rule(Long.parseLong(words.get(i)), Long.parseLong(words.get(i + 1))));
            }
        } catch (NumberFormatException e) {
            throw new ConfigException("Invalid save parameters", e);
        }
        for (Rule rule : parsed) {
            if (rule.seconds < 1 || rule.changes < 0) {
                throw new ConfigException("Invalid save parameters");
            }
        }
        if (words.size() % 2 != 0) {
            throw new ConfigException("Invalid save parameters");
        }
        return parsed;
    }

    private static String print(List<Rule> list) {
        StringJoiner text = new StringJoiner(" ");
        for (Rule rule : list) {
            text.add(rule.seconds + " " + rule.changes);
        }
        return text.toString();
    }

    private void applyRules() {
        if (hasRules()) {
            try {
                folder.lock();
            } catch (IOException e) {
                throw new ConfigException(DataFolder.describe(e), e);
            }
        }
        onHealthChange.run();
    }

    Path file() {
        return folder.resolve(fileName.get());
    }

    boolean hasRules() {
        return !rules.get().isEmpty();
    }

    boolean refusesWrites() {
        return job.failuresInARow() > 0 && hasRules() && stopsWrites.get();
    }

    boolean isRunning() {
        return job.isRunning();
    }

    boolean isRequested() {
        return background != null;
    }

    long lastSaveSeconds() {
        return savedAtMillis / 1000;
    }

    /** Uses the usual rules, unless the user has set {@code save}. */
    void enableByDefault() {
        engine.config().defaultUnlessGiven(rules, parse(DEFAULT_RULES));
    }

    /** Records that the files match the data, so that no changes are waiting to be saved. */
    void markClean() {
        savedChanges = engine.keyspace().changes();
        savedAtMillis = engine.keyspace().now();
    }

    void followRules() {
        if (background != null || log.areFilesFrozen() || snapshots.isBusy() || !job.mayRetry(MAX_RETRY_SECONDS)) {
            return;
        }
        long changes = engine.keyspace().changes() - savedChanges;
        long seconds = (engine.keyspace().now() - savedAtMillis) / 1000;
        for (Rule rule : rules.get()) {
            if (refusesWrites() || (changes >= rule.changes && seconds >= rule.seconds)) {
                try {
                    saveInBackground();
                } catch (IOException e) {
                    failed(e);
                }
                return;
            }
        }
    }

    void saveInBackground() throws IOException {
        background = new Dump();
        snapshots.request(Snapshots.Format.RDB, background);
    }

    /** Saves on the engine thread, in place of a save that is under way. */
    void saveNow() throws IOException {
        cancel();
        Dump dump = new Dump();
        try {
            dump.begin();
            snapshots.writeNow(Snapshots.Format.RDB, dump);
        } catch (IOException e) {
            dump.ended(e);
            throw e;
        }
        dump.ended(null);
    }

    void cancel() {
        if (background != null) {
            snapshots.cancel(background);
            background.discard(engine.log());
            background = null;
            job.cancel();
        }
    }

    private void failed(IOException failure) {
        job.end(false);
        engine.log().warning("Can't save " + file() + ": " + DataFolder.describe(failure));
        onHealthChange.run();
    }

    void describe(Info.Fields fields) {
        fields.add("rdb_changes_since_last_save", engine.keyspace().changes() - savedChanges);
        fields.add("rdb_bgsave_in_progress", isRequested() ? 1 : 0);
        fields.add("rdb_last_save_time", lastSaveSeconds());
        fields.add("rdb_last_bgsave_status", job.status());
        fields.add("rdb_last_bgsave_time_sec", job.lastSeconds());
        fields.add("rdb_current_bgsave_time_sec", job.currentSeconds());
        fields.add("rdb_saves", job.count());
    }

    private final class Dump extends StagedFile {
        private final Path target = file();

        private long changes;
        private long moment;

        Dump() throws IOException {
            super(folder.temporary("dump"));
            log.requireUnfrozen();
        }

        @Override
        public void begin() throws IOException {
            job.start();
            changes = engine.keyspace().changes();
            moment = log.moment();
            super.begin();
        }

        /** Replacing a large file takes long, so that too is done off the engine thread. */
        @Override
        public void finish() throws IOException {
            super.finish();
            known.replace(target, this);
        }

        @Override
        public void ended(@Nullable IOException failure) {
            background = null;
            if (failure != null) {
                discard(engine.log());
                failed(failure);
                return;
            }
            job.end(true);
            savedChanges = changes;
            savedAtMillis = engine.keyspace().now();
            log.savedAt(moment);
            engine.log().notice("DB saved on disk");
            onHealthChange.run();
        }
    }
}
