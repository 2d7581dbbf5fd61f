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

/** Combines Lucene's queries, however many there are. A Boolean query takes 1,024, and only a JVM-wide setting changes that. */
final class Queries {
    private static final int MAX_CLAUSES = 512;

    private Queries() {}

    /** Lucene flattens nested unions. So a large one becomes another kind of query, whose score is all but the same sum. */
    static Query any(List<Query> queries) {
        if (queries.size() > 1 && queries.stream().mapToInt(Queries::clauses).sum() > MAX_CLAUSES) {
            return new DisjunctionMaxQuery(queries, Math.nextDown(1f));
        }
        return queries.isEmpty() ? new MatchNoDocsQuery() : combine(queries, Occur.SHOULD);
    }

    static Query all(List<Query> queries) {
        if (queries.size() > MAX_CLAUSES) {
            int half = queries.size() / 2;
            return with(all(queries.subList(0, half)), all(queries.subList(half, queries.size())), Occur.MUST);
        }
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
        BooleanQuery.Builder builder = new BooleanQuery.Builder();
        for (Query query : queries) {
            if (occur == Occur.MUST
                    && query instanceof BoostQuery boosted
                    && boosted.getBoost() == 0
                    && boosted.getQuery() instanceof ConstantScoreQuery constant) {
                builder.add(constant.getQuery(), Occur.FILTER);
            } else {
                builder.add(query, occur);
            }
        }
        return queries.size() == 1 ? queries.get(0) : builder.build();
    }

    private static int clauses(Query query) {
        if (query instanceof BooleanQuery nested) {
            return nested.clauses().stream()
                    .mapToInt(clause -> clauses(clause.getQuery()))
                    .sum();
        }
        if (query instanceof BoostQuery boosted) {
            return clauses(boosted.getQuery());
        }
        return query instanceof ConstantScoreQuery constant ? clauses(constant.getQuery()) : 1;
    }
}
