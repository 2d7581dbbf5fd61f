package dev.cinnabar.server.internal.feature.script;

import dev.cinnabar.server.internal.base.bytes.Bytes;
import dev.cinnabar.server.internal.base.error.Errors;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The function libraries. All their functions share one space of names, in which letter case does not count. */
final class Libraries {
    private final LibraryCompiler compiler;
    private final Map<String, Library> byName = new LinkedHashMap<>();
    private final Map<Bytes, Routine> byLowerCaseName = new HashMap<>();
    /** Lets FCALL find a function that is spelt as it was registered without making a string. */
    private final Map<Bytes, Routine> byExactName = new HashMap<>();

    private long compiledBytes;

    Libraries(LibraryCompiler compiler) {
        this.compiler = compiler;
    }

    /** Makes a library without adding it. */
    Library compile(Bytes source, boolean timed) {
        return compiler.compile(source.copy(), timed);
    }

    List<Library> compileAll(List<Bytes> sources, boolean timed) {
        return sources.stream().map(source -> compile(source, timed)).toList();
    }

    @Nullable
    Routine function(Bytes name) {
        Routine function = byExactName.get(name);
        return function != null ? function : byLowerCaseName.get(lowerCase(name.toString()));
    }

    boolean has(String name) {
        return byName.containsKey(name);
    }

    Collection<Library> all() {
        return byName.values();
    }

    List<Bytes> sources() {
        return all().stream().map(Library::source).toList();
    }

    long compiledBytes() {
        return compiledBytes;
    }

    int functionCount() {
        return byExactName.size();
    }

    /** Adds all of the libraries or, if names clash, none. */
    void add(Collection<Library> added, boolean replace) {
        Set<Bytes> freed = new HashSet<>();
        Set<String> libraryNames = new HashSet<>();
        Set<Bytes> functionNames = new HashSet<>();
        for (Library library : added) {
            Library old = byName.get(library.name());
            if ((old != null && !replace) || !libraryNames.add(library.name())) {
                throw Errors.of("Library " + library.name() + " already exists");
            } else if (old != null) {
                old.members()
                        .forEach(member -> freed.add(lowerCase(member.routine().name())));
            }
        }
        for (Library library : added) {
            for (Library.Member member : library.members()) {
                Bytes name = lowerCase(member.routine().name());
                if ((byLowerCaseName.containsKey(name) && !freed.contains(name)) || !functionNames.add(name)) {
                    throw Errors.of("Function " + member.routine().name() + " already exists");
                }
            }
        }
        added.stream().map(Library::name).filter(this::has).forEach(this::remove);
        added.forEach(this::link);
    }

    void remove(String name) {
        Library library = byName.remove(name);
        if (library == null) {
            throw Errors.of("Library not found");
        }
        compiledBytes -= library.compiledBytes();
        for (Library.Member member : library.members()) {
            byExactName.remove(Bytes.of(member.routine().name()));
            byLowerCaseName.remove(lowerCase(member.routine().name()));
        }
    }

    private void link(Library library) {
        byName.put(library.name(), library);
        compiledBytes += library.compiledBytes();
        for (Library.Member member : library.members()) {
            byExactName.put(Bytes.of(member.routine().name()), member.routine());
            byLowerCaseName.put(lowerCase(member.routine().name()), member.routine());
        }
    }

    private static Bytes lowerCase(String name) {
        return Bytes.of(name.toLowerCase(Locale.ROOT));
    }
}
