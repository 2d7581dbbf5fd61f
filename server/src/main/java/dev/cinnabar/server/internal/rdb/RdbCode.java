package dev.cinnabar.server.internal.rdb;

/** The numbers of the format: versions, the types of values, and the opcodes that stand between a file's keys. */
public final class RdbCode {
    /** What Redis 7.2 and every Valkey read. */
    public static final int COMMON_VERSION = 11;
    /** Valkey 9's, needed only for hashes with expiring fields. */
    public static final int VALKEY_VERSION = 80;

    /** Redis 7.4's, the first with expiring fields. */
    static final int REDIS_FIELD_EXPIRY_VERSION = 12;

    /** Redis 8.8's. */
    static final int LAST_REDIS_VERSION = 14;

    static final int FIRST_VERSION_WITH_CHECKSUM = 5;

    public static final int STRING = 0;
    public static final int LIST = 1;
    public static final int SET = 2;
    public static final int ZSET_TEXT_SCORES = 3;
    public static final int HASH = 4;
    public static final int ZSET = 5;
    public static final int MODULE = 7;
    public static final int HASH_ZIPMAP = 9;
    public static final int LIST_ZIPLIST = 10;
    public static final int SET_INTSET = 11;
    public static final int ZSET_ZIPLIST = 12;
    public static final int HASH_ZIPLIST = 13;
    public static final int LIST_ZIPLISTS = 14;
    public static final int STREAM_1 = 15;
    public static final int HASH_LISTPACK = 16;
    public static final int ZSET_LISTPACK = 17;
    public static final int LIST_LISTPACKS = 18;
    public static final int STREAM_2 = 19;
    public static final int SET_LISTPACK = 20;
    public static final int STREAM_3 = 21;
    /** Valkey's hash with expiring fields. Below {@link #VALKEY_VERSION} it is a Redis release candidate's. */
    public static final int HASH_EXPIRING = 22;
    /** Redis's large hash with expiring fields. */
    public static final int REDIS_HASH_EXPIRING = 24;
    /** Redis's small hash with expiring fields. */
    public static final int REDIS_HASH_EXPIRING_LISTPACK = 25;

    /** Redis 8.6's stream, with idempotent producers. */
    public static final int STREAM_4 = 26;

    /** Redis 8.8's stream, with pending entries that no consumer owns. */
    public static final int STREAM_5 = 27;

    public static final int ARRAY = 28;

    /** What modules have attached to the next key. */
    static final int KEY_METADATA = 243;

    static final int SLOT_INFO = 244;
    public static final int FUNCTION = 245;
    static final int MODULE_AUX = 247;
    static final int IDLE = 248;
    static final int FREQUENCY = 249;
    static final int AUX = 250;
    static final int RESIZE = 251;
    static final int EXPIRY_MILLIS = 252;
    static final int EXPIRY_SECONDS = 253;
    static final int SELECT = 254;
    static final int END = 255;

    /** The tags before each item of a module's value. */
    public static final int MODULE_END = 0;

    public static final int MODULE_SIGNED = 1;
    public static final int MODULE_UNSIGNED = 2;
    public static final int MODULE_FLOAT = 3;
    public static final int MODULE_DOUBLE = 4;
    public static final int MODULE_STRING = 5;

    static final int LENGTH_14 = 0x40;
    static final int LENGTH_32 = 0x80;
    static final int LENGTH_64 = 0x81;
    static final int STRING_INT_8 = 0xC0;
    static final int STRING_INT_16 = 0xC1;
    static final int STRING_INT_32 = 0xC2;
    static final int STRING_LZF = 0xC3;

    private static final String MODULE_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    private static final int MODULE_NAME_LENGTH = 9;
    private static final int MODULE_VERSION_BITS = 10;

    private RdbCode() {}

    /** The number that starts a module's value: its type's name of nine letters, and the version of its encoding. */
    public static long moduleId(String name, int encodingVersion) {
        long id = 0;
        for (int i = 0; i < MODULE_NAME_LENGTH; i++) {
            id = id << 6 | MODULE_ALPHABET.indexOf(name.charAt(i));
        }
        return id << MODULE_VERSION_BITS | encodingVersion;
    }

    /** The oldest version in which this server writes a type. */
    static int versionOf(int type) {
        return switch (type) {
            case HASH_EXPIRING -> VALKEY_VERSION;
            case REDIS_HASH_EXPIRING -> REDIS_FIELD_EXPIRY_VERSION;
            case STREAM_5, ARRAY -> LAST_REDIS_VERSION;
            default -> COMMON_VERSION;
        };
    }

    static String signature(int version) {
        return (version == VALKEY_VERSION ? "VALKEY0" : "REDIS00") + version;
    }

    static String moduleName(long id) {
        StringBuilder name = new StringBuilder();
        for (int i = 1; i <= MODULE_NAME_LENGTH; i++) {
            name.append(MODULE_ALPHABET.charAt((int) (id >>> (Long.SIZE - 6 * i)) & 63));
        }
        return name.toString();
    }

    static int moduleVersion(long id) {
        return (int) id & ((1 << MODULE_VERSION_BITS) - 1);
    }
}
