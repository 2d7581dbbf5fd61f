package dev.cinnabar.toolkit.internal.codec;

/** A format or codec that can tell when a message lacks a field which its reader's class has gained since. */
public interface MessageDecoder {
    /** Decodes, but throws {@code CodecException} rather than make up a 0 or a false. */
    Object decodeMessage(byte[] bytes);
}
