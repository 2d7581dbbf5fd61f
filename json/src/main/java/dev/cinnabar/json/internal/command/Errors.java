package dev.cinnabar.json.internal.command;

import dev.cinnabar.server.extension.Call;
import dev.cinnabar.server.extension.ErrorReply;
import dev.cinnabar.server.extension.UnsupportedRequest;

/** RedisJSON's errors, word for word: clients match on them. Some have no code, and one has a slip of grammar. */
final class Errors {
    static final ErrorReply WRONG_TYPE = new ErrorReply("Existing key has wrong Redis type");
    static final ErrorReply NO_KEY = new ErrorReply("ERR could not perform this operation on a key that doesn't exist");
    static final ErrorReply NO_PATH = new ErrorReply("ERR Path does not exist");
    static final ErrorReply NO_ARRAY = noPathOr("not an array");
    static final ErrorReply NO_OBJECT = noPathOr("not an object");
    static final ErrorReply NO_STRING = noPathOr("not a string");
    static final ErrorReply NO_BOOLEAN = noPathOr("not a bool");
    static final ErrorReply NO_NUMBER = noPathOr("does not contains a number");
    static final ErrorReply NOT_ARRAY = expected("array");
    static final ErrorReply NOT_AT_ROOT = new ErrorReply("ERR new objects must be created at the root");
    static final ErrorReply NOT_DEFINITE = new ErrorReply("Err wrong static path");
    static final ErrorReply NO_ELEMENT = new ErrorReply("ERR array index out of range");
    static final ErrorReply OUT_OF_BOUNDS = new ErrorReply("ERR index out of bounds");
    static final ErrorReply TOO_DEEP = new ErrorReply("ERR recursion limit exceeded");
    static final ErrorReply OVERFLOW = new ErrorReply("ERR numeric overflow");
    static final ErrorReply NOT_FINITE = new ErrorReply("ERR result is not a number");
    static final ErrorReply BAD_NUMBER = new ErrorReply("bad input number");
    static final ErrorReply BAD_INTEGER = new ErrorReply("Couldn't parse as integer");
    static final ErrorReply SYNTAX = new UnsupportedRequest("ERR syntax error");
    static final ErrorReply BAD_FLOAT_TYPE = new UnsupportedRequest("ERR invalid FPHA type");
    static final ErrorReply BAD_FORMAT = new UnsupportedRequest("ERR wrong format");
    static final ErrorReply BAD_REPLY_FORMAT = new ErrorReply("ERR wrong reply format");
    static final ErrorReply FORMAT_NEEDS_RESP3 =
            new UnsupportedRequest("ERR FORMAT argument is not supported on RESP2");

    private Errors() {}

    private static ErrorReply noPathOr(String otherCause) {
        return new ErrorReply("ERR Path does not exist or " + otherCause);
    }

    static ErrorReply expected(String type) {
        return new ErrorReply("WRONGTYPE wrong type of path value - expected " + type);
    }

    static ErrorReply arity(Call call) {
        return new UnsupportedRequest("ERR wrong number of arguments for '" + call.keyword(0) + "' command");
    }
}
