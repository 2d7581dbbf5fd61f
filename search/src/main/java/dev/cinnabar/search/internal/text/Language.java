package dev.cinnabar.search.internal.text;

import dev.cinnabar.search.internal.base.Errors;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.tartarus.snowball.SnowballStemmer;
import org.tartarus.snowball.ext.ArabicStemmer;
import org.tartarus.snowball.ext.ArmenianStemmer;
import org.tartarus.snowball.ext.BasqueStemmer;
import org.tartarus.snowball.ext.CatalanStemmer;
import org.tartarus.snowball.ext.DanishStemmer;
import org.tartarus.snowball.ext.DutchStemmer;
import org.tartarus.snowball.ext.EnglishStemmer;
import org.tartarus.snowball.ext.FinnishStemmer;
import org.tartarus.snowball.ext.FrenchStemmer;
import org.tartarus.snowball.ext.GermanStemmer;
import org.tartarus.snowball.ext.GreekStemmer;
import org.tartarus.snowball.ext.HindiStemmer;
import org.tartarus.snowball.ext.HungarianStemmer;
import org.tartarus.snowball.ext.IndonesianStemmer;
import org.tartarus.snowball.ext.IrishStemmer;
import org.tartarus.snowball.ext.ItalianStemmer;
import org.tartarus.snowball.ext.LithuanianStemmer;
import org.tartarus.snowball.ext.NepaliStemmer;
import org.tartarus.snowball.ext.NorwegianStemmer;
import org.tartarus.snowball.ext.PortugueseStemmer;
import org.tartarus.snowball.ext.RomanianStemmer;
import org.tartarus.snowball.ext.RussianStemmer;
import org.tartarus.snowball.ext.SerbianStemmer;
import org.tartarus.snowball.ext.SpanishStemmer;
import org.tartarus.snowball.ext.SwedishStemmer;
import org.tartarus.snowball.ext.TamilStemmer;
import org.tartarus.snowball.ext.TurkishStemmer;
import org.tartarus.snowball.ext.YiddishStemmer;

/** The languages whose words can be stemmed. Latin words in Chinese text are taken as English. */
public enum Language {
    ARABIC,
    ARMENIAN,
    BASQUE,
    CATALAN,
    CHINESE,
    DANISH,
    DUTCH,
    ENGLISH,
    FINNISH,
    FRENCH,
    GERMAN,
    GREEK,
    HINDI,
    HUNGARIAN,
    INDONESIAN,
    IRISH,
    ITALIAN,
    LITHUANIAN,
    NEPALI,
    NORWEGIAN,
    PORTUGUESE,
    ROMANIAN,
    RUSSIAN,
    SERBIAN,
    SPANISH,
    SWEDISH,
    TAMIL,
    TURKISH,
    YIDDISH;

    private static final int SHORTEST_STEMMED = 4;
    private static final int LONGEST_STEMMED = 100;

    public static @Nullable Language find(String name) {
        return Arrays.stream(values())
                .filter(language -> language.name().equalsIgnoreCase(name))
                .findAny()
                .orElse(null);
    }

    public static Language of(String name) {
        Language language = find(name);
        if (language == null) {
            throw Errors.of("Invalid language " + Errors.quote(name));
        }
        return language;
    }

    /** Returns a function from a word to its stem, for use by one thread. */
    public UnaryOperator<String> stemmer() {
        SnowballStemmer stemmer = snowball();
        return word -> {
            if (word.length() < SHORTEST_STEMMED || word.length() > LONGEST_STEMMED) {
                return word;
            }
            stemmer.setCurrent(word);
            stemmer.stem();
            return stemmer.getCurrent();
        };
    }

    private SnowballStemmer snowball() {
        return switch (this) {
            case CHINESE, ENGLISH -> new EnglishStemmer();
            case ARABIC -> new ArabicStemmer();
            case ARMENIAN -> new ArmenianStemmer();
            case BASQUE -> new BasqueStemmer();
            case CATALAN -> new CatalanStemmer();
            case DANISH -> new DanishStemmer();
            case DUTCH -> new DutchStemmer();
            case FINNISH -> new FinnishStemmer();
            case FRENCH -> new FrenchStemmer();
            case GERMAN -> new GermanStemmer();
            case GREEK -> new GreekStemmer();
            case HINDI -> new HindiStemmer();
            case HUNGARIAN -> new HungarianStemmer();
            case INDONESIAN -> new IndonesianStemmer();
            case IRISH -> new IrishStemmer();
            case ITALIAN -> new ItalianStemmer();
            case LITHUANIAN -> new LithuanianStemmer();
            case NEPALI -> new NepaliStemmer();
            case NORWEGIAN -> new NorwegianStemmer();
            case PORTUGUESE -> new PortugueseStemmer();
            case ROMANIAN -> new RomanianStemmer();
            case RUSSIAN -> new RussianStemmer();
            case SERBIAN -> new SerbianStemmer();
            case SPANISH -> new SpanishStemmer();
            case SWEDISH -> new SwedishStemmer();
            case TAMIL -> new TamilStemmer();
            case TURKISH -> new TurkishStemmer();
            case YIDDISH -> new YiddishStemmer();
        };
    }
}
