package dev.cinnabar.search.internal.match;

import java.util.List;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.BoostQuery;
import org.apache.lucene.search.ConstantScoreQuery;
import org.apache.lucene.search.DisjunctionMaxQuery;
import org.apache.lucene.search.MatchAllDocsQuery;
import org.apache.lucene.search.MatchNoDocsQuery;
import org.apache.lucene.search.Query;

/** Combines Lucene's queries, however many there are. */
final class Queries {
    private static final int CLAUSES_PER_QUERY = 512;

    private Queries() {}

    static Query any(List<Query> queries) {
        return queries.isEmpty() ? new MatchNoDocsQuery() : combine(queries, Occur.SHOULD);
    }

    static Query all(List<Query> queries) {
        return queries.isEmpty() ? unscored(new MatchAllDocsQuery()) : combine(queries, Occur.MUST);
    }

    /** Matches what any of the queries does, with the best score among them. */
    static Query best(List<Query> queries) {
        return queries.size() < 2 ? any(queries) : new DisjunctionMaxQuery(queries, 0);
    }

    static Query with(Query query, Query other, Occur occur) {
        return new BooleanQuery.Builder()
                .add(query, Occur.MUST)
                .add(other, occur)
                .build();
    }

    static Query boosted(Query query, double weight) {
        return weight == 1 ? query : new BoostQuery(query, (float) weight);
    }

    static Query unscored(Query query) {
        return new BoostQuery(new ConstantScoreQuery(query), 0);
    }

    private static Query combine(List<Query> queries, Occur occur) {
        if (queries.size() == 1) {
            return queries.get(0);
        }
        BooleanQuery.Builder builder = new BooleanQuery.Builder();
        if (queries.size() <= CLAUSES_PER_QUERY) {
            queries.forEach(query -> builder.add(query, occur));
        } else {
            for (int i = 0; i < queries.size(); i += CLAUSES_PER_QUERY) {
                builder.add(combine(queries.subList(i, Math.min(queries.size(), i + CLAUSES_PER_QUERY)), occur), occur);
            }
        }
        return builder.build();
    }
}
