package dev.cinnabar.spring.autoconfigure;

import dev.cinnabar.spring.internal.outbox.JdbcOutbox;
import dev.cinnabar.toolkit.Cinnabar;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.jta.JtaTransactionManager;

/** The outbox in the application's database. Test slices leave this out, since they lack the database. */
@AutoConfiguration(after = CinnabarAutoConfiguration.class)
@ConditionalOnSwitch("cinnabar.outbox.enabled")
public final class CinnabarOutboxAutoConfiguration {
    /** It comes after the application's migrations, which may create the table, and Flyway wants an empty schema. */
    @Bean
    @Lazy(false)
    @DependsOnDatabaseInitialization
    JdbcOutbox cinnabarOutbox(
            Cinnabar cinnabar,
            ObjectProvider<DataSource> sources,
            ObjectProvider<PlatformTransactionManager> managers,
            CinnabarProperties properties) {
        DataSource source = sources.getIfUnique();
        if (source == null) {
            throw new IllegalStateException("cinnabar.outbox.enabled needs one DataSource bean, or a primary one");
        }
        try {
            boolean jta = managers.stream().anyMatch(JtaTransactionManager.class::isInstance);
            return new JdbcOutbox(cinnabar, source, properties.outbox().table(), jta);
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException("Cannot use cinnabar.outbox.table: " + e.getMessage(), e);
        }
    }
}
