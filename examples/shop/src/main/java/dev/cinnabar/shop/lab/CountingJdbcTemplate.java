package dev.cinnabar.shop.lab;

import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;

/** Stands in for Spring Boot's template, under {@code JdbcClient} too, so that every statement is counted. */
@Component
class CountingJdbcTemplate extends JdbcTemplate {
    private final LongAdder statements = new LongAdder();

    CountingJdbcTemplate(DataSource source) {
        super(source);
    }

    @Override
    protected void applyStatementSettings(Statement statement) throws SQLException {
        statements.increment();
        super.applyStatementSettings(statement);
    }

    long statements() {
        return statements.sum();
    }
}
