/** JSON documents for the server. It is enough to have this module on the path. */
@SuppressWarnings({"module", "requires-automatic"}) // The search module is built later, and RE2/J has no descriptor.
module dev.cinnabar.json {
    requires ch.randelshofer.fastdoubleparser;
    requires com.dynatrace.hash4j;
    requires transitive dev.cinnabar.server;
    requires re2j;
    requires tools.jackson.core;
    requires tools.jackson.dataformat.cbor;
    requires static org.jspecify;

    exports dev.cinnabar.json;
    exports dev.cinnabar.json.internal.document to
            dev.cinnabar.search;
    exports dev.cinnabar.json.internal.path to
            dev.cinnabar.search;
    exports dev.cinnabar.json.internal.storage to
            dev.cinnabar.search;

    provides dev.cinnabar.server.extension.Extension with
            dev.cinnabar.json.JsonExtension;
}
