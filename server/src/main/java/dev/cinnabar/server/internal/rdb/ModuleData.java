package dev.cinnabar.server.internal.rdb;

/** Steps over what a module that is not here has stored beside the values. */
final class ModuleData {
    private static final int CLASS_NAME_LENGTH = 4;
    private static final int MAY_BE_IGNORED = 1;

    private ModuleData() {}

    /** Skips tagged items and their closing tag. */
    static void skip(RdbInput in, String module) {
        for (int tag = in.readCount(); tag != RdbCode.MODULE_END; tag = in.readCount()) {
            switch (tag) {
                case RdbCode.MODULE_SIGNED, RdbCode.MODULE_UNSIGNED -> in.readLength();
                case RdbCode.MODULE_FLOAT -> in.readInt();
                case RdbCode.MODULE_DOUBLE -> in.readLong();
                case RdbCode.MODULE_STRING -> in.readString();
                default -> throw new RdbException("damaged data of the module '" + module + "'");
            }
        }
    }

    /**
     * Skips what follows {@link RdbCode#KEY_METADATA}: a count, and for each class four bytes and its items. The four bytes
     * hold the class's name at the top, and in the lowest bit whether a server without its module may drop it.
     */
    static void skipKeyMetadata(RdbInput in) {
        for (int left = in.readCount(); left > 0; left--) {
            int spec = in.readInt();
            String name = RdbCode.moduleName((long) spec << Integer.SIZE).substring(0, CLASS_NAME_LENGTH);
            if ((spec & MAY_BE_IGNORED) == 0) {
                throw RdbException.unsupported("the key metadata '" + name + "' of a module");
            }
            skip(in, name);
        }
    }
}
