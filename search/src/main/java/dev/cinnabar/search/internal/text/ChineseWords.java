package dev.cinnabar.search.internal.text;

import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import org.apache.lucene.analysis.Tokenizer;
import org.apache.lucene.analysis.cn.smart.HMMChineseTokenizer;
import org.apache.lucene.analysis.tokenattributes.OffsetAttribute;

/** Cuts a query's run of Chinese characters into words, with Lucene's dictionary. */
public final class ChineseWords {
    private ChineseWords() {}

    public static List<String> split(String text) throws IOException {
        List<String> words = new ArrayList<>();
        try (Tokenizer tokenizer = new HMMChineseTokenizer()) {
            OffsetAttribute offsets = tokenizer.addAttribute(OffsetAttribute.class);
            tokenizer.setReader(new StringReader(text));
            tokenizer.reset();
            while (tokenizer.incrementToken()) {
                words.add(text.substring(offsets.startOffset(), offsets.endOffset()));
            }
            tokenizer.end();
        }
        return words;
    }
}
