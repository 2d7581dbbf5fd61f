package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.lucene.FieldNames;
import dev.cinnabar.search.internal.lucene.View;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.TermPattern;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;

/** The words and tags of an index. One that only deleted documents have is not among them. */
public final class Vocabulary {
    private final Searcher searcher;

    public Vocabulary(View view, Deadline deadline) throws IOException {
        searcher = new Searcher(view.reader(), Ranking.BM25STD, deadline);
    }

    /** Returns the terms of some fields that fit a pattern, each with the share of the documents that have it. */
    public Map<String, Double> find(List<Attribute> fields, TermPattern pattern) throws IOException {
        Set<String> terms = new TreeSet<>();
        for (Attribute field : fields) {
            terms.addAll(new PatternQuery(field, pattern, searcher.deadline).expand(searcher.getIndexReader()));
        }
        Map<String, Double> shares = new LinkedHashMap<>();
        for (String term : terms) {
            searcher.deadline.step();
            int count = searcher.count(Queries.any(fields.stream()
                    .<Query>map(field -> new TermQuery(new Term(FieldNames.indexed(field), term)))
                    .toList()));
            if (count > 0) {
                shares.put(term, (double) count / searcher.getIndexReader().numDocs());
            }
        }
        return shares;
    }
}
