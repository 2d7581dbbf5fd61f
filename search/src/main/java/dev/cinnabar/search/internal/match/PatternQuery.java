package dev.cinnabar.search.internal.match;

import dev.cinnabar.search.internal.base.Deadline;
import dev.cinnabar.search.internal.lucene.FieldNames;
import dev.cinnabar.search.internal.schema.Attribute;
import dev.cinnabar.search.internal.text.IndexTerms;
import dev.cinnabar.search.internal.text.TermPattern;
import java.io.IOException;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.lucene.index.FilteredTermsEnum;
import org.apache.lucene.index.IndexReader;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.Terms;
import org.apache.lucene.index.TermsEnum;
import org.apache.lucene.search.MultiTermQuery;
import org.apache.lucene.search.QueryVisitor;
import org.apache.lucene.util.AttributeSource;
import org.apache.lucene.util.BytesRef;
import org.apache.lucene.util.StringHelper;
import org.jspecify.annotations.Nullable;

/** Matches all terms that fit a pattern. Their number has no limit, since a part of them would be a wrong answer. */
final class PatternQuery extends MultiTermQuery {
    private final TermPattern pattern;
    private final boolean wordsOnly;
    private final Deadline deadline;

    PatternQuery(Attribute attribute, TermPattern pattern, Deadline deadline) {
        super(FieldNames.indexed(attribute), CONSTANT_SCORE_BLENDED_REWRITE);
        this.pattern = pattern;
        this.deadline = deadline;
        wordsOnly = attribute.type() == Attribute.Type.TEXT;
    }

    @Override
    protected TermsEnum getTermsEnum(Terms terms, AttributeSource attributes) throws IOException {
        BytesRef prefix = new BytesRef(pattern.prefix());
        return new FilteredTermsEnum(terms.iterator()) {
            {
                setInitialSeekTerm(prefix);
            }

            @Override
            protected AcceptStatus accept(BytesRef term) {
                deadline.step();
                if (!StringHelper.startsWith(term, prefix)) {
                    return AcceptStatus.END;
                }
                boolean matches = (!wordsOnly || IndexTerms.isWord(term))
                        && (pattern.kind() == TermPattern.Kind.PREFIX || pattern.matches(term.utf8ToString()));
                return matches ? AcceptStatus.YES : AcceptStatus.NO;
            }
        };
    }

    /** Returns the terms that match. */
    Set<String> expand(IndexReader reader) throws IOException {
        Set<String> found = new TreeSet<>();
        for (LeafReaderContext leaf : reader.leaves()) {
            TermsEnum terms = getTermsEnum(Terms.getTerms(leaf.reader(), field));
            for (BytesRef term = terms.next(); term != null; term = terms.next()) {
                found.add(term.utf8ToString());
            }
        }
        return found;
    }

    @Override
    public void visit(QueryVisitor visitor) {
        visitor.visitLeaf(this);
    }

    @Override
    public String toString(String defaultField) {
        return field + ":" + pattern;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PatternQuery query && field.equals(query.field) && pattern.equals(query.pattern);
    }

    @Override
    public int hashCode() {
        return Objects.hash(field, pattern);
    }
}
