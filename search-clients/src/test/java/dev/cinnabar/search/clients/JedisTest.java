package dev.cinnabar.search.clients;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.server.CinnabarServer;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.json.Path2;
import redis.clients.jedis.search.Document;
import redis.clients.jedis.search.FTCreateParams;
import redis.clients.jedis.search.IndexDataType;
import redis.clients.jedis.search.Query;
import redis.clients.jedis.search.SearchResult;
import redis.clients.jedis.search.aggr.AggregationBuilder;
import redis.clients.jedis.search.aggr.Reducers;
import redis.clients.jedis.search.schemafields.NumericField;
import redis.clients.jedis.search.schemafields.TagField;
import redis.clients.jedis.search.schemafields.TextField;

class JedisTest {
    private final CinnabarServer server = CinnabarServer.start();
    private final RedisClient redis = Connections.patient(server);

    @AfterEach
    void stop() {
        redis.close();
        server.close();
    }

    @Test
    void theManualsExample() {
        redis.ftCreate(
                "products",
                FTCreateParams.createParams().prefix("product:"),
                TextField.of("name"),
                NumericField.of("price"));
        redis.hset("product:1", Map.of("name", "Running shoes", "price", "80"));
        SearchResult cheap = redis.ftSearch("products", "shoe @price:[0 100]");

        assertThat(cheap.getDocuments()).extracting(Document::getId).containsExactly("product:1");
    }

    /** Stands in for Spring AI's chat memory, whose artifact the build cannot get, with requests of the same kinds. */
    @Test
    void chatMemory() {
        redis.ftCreate(
                "chat",
                FTCreateParams.createParams().on(IndexDataType.JSON).prefix("chat:"),
                TextField.of("$.content").as("content"),
                TagField.of("$.conversation").as("conversation"),
                NumericField.of("$.time").as("time"),
                TextField.of("$.metadata.*").as("metadata"));
        redis.set("chat:counter", "2");
        redis.jsonSetWithEscape(
                "chat:2",
                Path2.ROOT_PATH,
                Map.of("content", "Hello", "conversation", "a-1", "time", 1_800_000_000_002L));
        redis.jsonSetWithEscape(
                "chat:1",
                Path2.ROOT_PATH,
                Map.of(
                        "content",
                        "Hi",
                        "conversation",
                        "a-1",
                        "time",
                        1_800_000_000_001L,
                        "metadata",
                        Map.of("type", "USER")));

        assertThat(redis.ftSearch("chat", new Query("@conversation:{a\\-1}").setSortBy("time", true))
                        .getDocuments())
                .extracting(Document::getId)
                .containsExactly("chat:1", "chat:2");
        assertThat(redis.ftSearch("chat", "@metadata:user").getTotalResults()).isOne();
        assertThat(redis.ftAggregate(
                                "chat",
                                new AggregationBuilder("*")
                                        .groupBy(
                                                "@conversation",
                                                Reducers.count().as("count"))
                                        .limit(0, 10))
                        .getResults())
                .containsExactly(Map.of("conversation", "a-1", "count", "2"));
    }
}
