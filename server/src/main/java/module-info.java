/** A Redis- and Valkey-compatible server. Start with {@link dev.cinnabar.server.CinnabarServer}. */
module dev.cinnabar.server {
    requires ch.randelshofer.fastdoubleparser;
    requires com.dynatrace.hash4j;
    requires dev.cinnabar.lua;
    requires java.management;
    requires jdk.management;
    requires jdk.net;
    requires org.objectweb.asm;
    requires static transitive org.jspecify;

    exports dev.cinnabar.server;
    exports dev.cinnabar.server.extension;

    uses dev.cinnabar.server.extension.Extension;
}
