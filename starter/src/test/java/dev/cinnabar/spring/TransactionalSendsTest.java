package dev.cinnabar.spring;

import static dev.cinnabar.testing.Polling.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cinnabar.server.CinnabarServer;
import dev.cinnabar.testing.DatabaseProcess;
import dev.cinnabar.testing.FaultProxy;
import dev.cinnabar.testing.PostgresProcess;
import dev.cinnabar.toolkit.Cinnabar;
import dev.cinnabar.toolkit.queue.MessageQueue;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class TransactionalSendsTest {
    static class Mail {
        final List<String> received = new CopyOnWriteArrayList<>();

        @QueueListener(value = "mail", autoStartup = "${listen:true}")
        void receive(String text) {
            received.add(text);
        }
    }

    private static ConfigurableApplicationContext start(int port, String... properties) {
        return Apps.start(port, List.of(Apps.WithDatabase.class, Mail.class), properties);
    }

    private static MessageQueue<String> mail(ConfigurableApplicationContext app) {
        return app.getBean(Cinnabar.class).queue("mail", String.class);
    }

    private static void inTransaction(
            ConfigurableApplicationContext app, int propagation, boolean commit, Runnable work) {
        TransactionTemplate template = new TransactionTemplate(app.getBean(PlatformTransactionManager.class));
        template.setPropagationBehavior(propagation);
        template.executeWithoutResult(status -> {
            work.run();
            if (!commit) {
                status.setRollbackOnly();
            }
        });
    }

    private static void inTransaction(ConfigurableApplicationContext app, boolean commit, Runnable work) {
        inTransaction(app, TransactionDefinition.PROPAGATION_REQUIRES_NEW, commit, work);
    }

    private static List<String> receivedUpTo(ConfigurableApplicationContext app, String last) {
        List<String> received = app.getBean(Mail.class).received;
        await().atMost(Apps.PATIENCE).until(() -> received.contains(last));
        return received;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyWhatCommitsIsDelivered(boolean outbox) {
        try (CinnabarServer server = CinnabarServer.start();
                ConfigurableApplicationContext app =
                        start(server.port(), "cinnabar.outbox.enabled=" + outbox, "listen=false")) {
            MessageQueue<String> mail = mail(app);
            List<String> published = new CopyOnWriteArrayList<>();
            var news = app.getBean(Cinnabar.class).topic("news", String.class);
            news.subscribe(published::add);
            inTransaction(app, false, () -> {
                mail.send("rolled back");
                mail.send("id", "rolled back too");
                news.publish("rolled back");
                assertThat(mail.size().ready()).isZero();
                mail.immediate().send("immediate");
                inTransaction(app, true, () -> mail.send("inner"));
            });
            inTransaction(app, true, () -> {
                inTransaction(app, TransactionDefinition.PROPAGATION_NESTED, false, () -> mail.send("savepoint"));
                mail.sendAll(List.of("one", "two"));
                inTransaction(app, TransactionDefinition.PROPAGATION_NESTED, false, () -> mail.send("savepoint"));
                assertThat(mail.cancel(mail.send("cancelled"))).isTrue();
                mail.send("later", "delayed", Duration.ofHours(1));
                news.publish("committed");
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCompletion(int status) {
                        news.publish("completed");
                    }

                    @Override
                    public void beforeCommit(boolean readOnly) {
                        mail.send("id", "last");
                    }
                });
            });
            app.getBean(QueueListeners.class).resume("mail");
            assertThat(receivedUpTo(app, "last")).containsExactly("immediate", "inner", "one", "two", "last");
            assertThat(mail.size().delayed()).isEqualTo(1);
            await().atMost(Apps.PATIENCE).until(() -> published.contains("completed"));
            assertThat(published).containsExactly("committed", "completed");
        }
    }

    @Test
    void anotherInstanceDeliversWhatWasCommittedWhileRedisWasDown() {
        survivesTheSender(
                "spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID(), "spring.datasource.hikari.auto-commit=false");
        try (DatabaseProcess mariadb = new DatabaseProcess()) {
            survivesTheSender("spring.datasource.url=" + mariadb.jdbcUrl(), "spring.datasource.username=root");
        }
        try (PostgresProcess postgres = new PostgresProcess()) {
            survivesTheSender("spring.datasource.url=" + postgres.jdbcUrl(), "spring.datasource.username=postgres");
        }
    }

    private static void survivesTheSender(String... database) {
        String[] properties = Stream.concat(Stream.of(database), Stream.of("cinnabar.outbox.enabled=true"))
                .toArray(String[]::new);
        List<String> texts =
                IntStream.range(0, 250).mapToObj(number -> "text " + number).toList();
        try (CinnabarServer server = CinnabarServer.start();
                FaultProxy proxy = new FaultProxy();
                ConfigurableApplicationContext survivor = start(server.port(), properties)) {
            try (ConfigurableApplicationContext sender = start(
                    proxy.portFor(server.port()),
                    Stream.concat(Stream.of(properties), Stream.of("listen=false", "cinnabar.timeout=200ms"))
                            .toArray(String[]::new))) {
                proxy.refuse();
                proxy.cut(FaultProxy.Traffic.ALL);
                inTransaction(sender, true, () -> mail(sender).sendAll(texts));
            }
            assertThat(receivedUpTo(survivor, "text 249")).isEqualTo(texts);
            await().atMost(Apps.PATIENCE)
                    .until(() -> survivor.getBean(JdbcTemplate.class)
                            .queryForList("SELECT id FROM cinnabar_outbox")
                            .isEmpty());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theOutboxRefusesATransactionOnAnotherDatabase(boolean autoCommit) {
        try (ConfigurableApplicationContext app = start(
                0,
                "cinnabar.embedded.enabled=true",
                "cinnabar.outbox.enabled=true ", // A properties file keeps such a space.
                "spring.datasource.hikari.auto-commit=" + autoCommit)) {
            var other = new TransactionTemplate(
                    new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
            assertThatThrownBy(() -> other.execute(status -> mail(app).send("lost")))
                    .hasMessageContaining("not on the outbox's DataSource");
        }
    }

    @Test
    void aPausedListenerLeavesTheMessagesToAnotherInstance() {
        try (CinnabarServer server = CinnabarServer.start();
                ConfigurableApplicationContext paused = start(server.port())) {
            QueueListeners listeners = paused.getBean(QueueListeners.class);
            mail(paused).send("before");
            receivedUpTo(paused, "before");
            listeners.pause("mail");
            assertThat(listeners.isPaused("mail")).isTrue();
            mail(paused).sendAll(List.of("during", "still"));
            try (ConfigurableApplicationContext other = start(server.port())) {
                assertThat(receivedUpTo(other, "still")).containsExactly("during", "still");
            }
            mail(paused).send("after");
            listeners.resume("mail");
            assertThat(receivedUpTo(paused, "after")).containsExactly("before", "after");
            assertThatThrownBy(() -> listeners.pause("male")).hasMessageContaining("'male'");
        }
    }

    @Test
    void wrongSettingsFailTheStartAndAreNamed() {
        String embedded = "cinnabar.embedded.enabled=true";
        assertThatThrownBy(() -> start(0, embedded, "cinnabar.outbox.enabled=true", "cinnabar.outbox.table=a b"))
                .hasMessageContaining("cinnabar.outbox.table");
        assertThatThrownBy(() -> Apps.start(0, List.of(), embedded, "cinnabar.outbox.enabled=true"))
                .hasMessageContaining("cinnabar.outbox.enabled needs one DataSource");
        assertThatThrownBy(() -> start(0, embedded, "listen=later")).hasMessageContaining("autoStartup");
    }
}
