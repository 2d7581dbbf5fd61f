package dev.cinnabar.server.internal.net;

import static java.util.Objects.requireNonNull;

import dev.cinnabar.server.internal.base.config.Config;
import dev.cinnabar.server.internal.base.config.ConfigException;
import dev.cinnabar.server.internal.base.config.Setting;
import java.io.IOException;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;

/** The TLS settings. Nothing of the JDK's TLS is loaded until a connection or a port needs it. */
public final class Tls {
    private enum ClientAuthentication {
        YES,
        NO,
        OPTIONAL
    }

    private static final List<String> PROTOCOLS = List.of("TLSv1.2", "TLSv1.3");

    private final Config config;
    private final Setting<String> certificateFile;
    private final Setting<String> keyFile;
    private final Setting<String> keyPassword;
    private final Setting<String> authorityFile;
    private final Setting<String> authorityFolder;
    private final Setting<String> protocols;
    private final Setting<ClientAuthentication> clientAuthentication;
    private @Nullable SSLContext context;

    Tls(Config config) {
        this.config = config;
        Runnable reload = () -> {
            if (context != null) {
                load();
            }
        };
        certificateFile = file(config, "tls-cert-file", reload);
        keyFile = file(config, "tls-key-file", reload);
        authorityFile = file(config, "tls-ca-cert-file", reload);
        authorityFolder = file(config, "tls-ca-cert-dir", reload);
        keyPassword =
                config.text("tls-key-file-pass", "").with(Setting.Trait.SECRET).onChange(reload);
        clientAuthentication =
                config.choice("tls-auth-clients", ClientAuthentication.YES).onChange(reload);
        protocols = config.declare("tls-protocols", "", Tls::parseProtocols, Function.identity())
                .with(Setting.Trait.WORDS);
    }

    private static Setting<String> file(Config config, String name, Runnable reload) {
        return config.text(name, "").with(Setting.Trait.REAPPLIED).onChange(reload);
    }

    private static String parseProtocols(String text) {
        StringJoiner names = new StringJoiner(" ");
        for (String word : Config.words(text)) {
            names.add(PROTOCOLS.stream()
                    .filter(word::equalsIgnoreCase)
                    .findAny()
                    .orElseThrow(() -> new ConfigException("the protocols are TLSv1.2 and TLSv1.3, not " + word)));
        }
        return names.toString();
    }

    /** Reads the files. Open connections keep what they began with. */
    SSLContext load() {
        if (certificateFile.get().isEmpty() || keyFile.get().isEmpty()) {
            throw new ConfigException("TLS needs tls-cert-file and tls-key-file");
        }
        if (!hasAuthorities() && clientAuthentication.get() != ClientAuthentication.NO) {
            throw new ConfigException("TLS needs tls-ca-cert-file or tls-ca-cert-dir, unless tls-auth-clients is no");
        }
        context = TlsFiles.load(
                path(certificateFile), path(keyFile), keyPassword.get(), path(authorityFile), path(authorityFolder));
        return context;
    }

    private String path(Setting<String> file) {
        return file.get().isEmpty() ? "" : config.resolve(file.get()).toString();
    }

    Transport accept(SocketChannel channel) throws IOException {
        SSLEngine tls = requireNonNull(context).createSSLEngine();
        tls.setUseClientMode(false);
        if (clientAuthentication.get() == ClientAuthentication.YES) {
            tls.setNeedClientAuth(true);
        } else {
            tls.setWantClientAuth(clientAuthentication.get() == ClientAuthentication.OPTIONAL);
        }
        return begin(channel, tls);
    }

    /**
     * Begins TLS as the client, on a socket that has just connected to another server. That server's certificate must
     * come from the configured authorities; without any, from a public one and for this host.
     */
    public Transport connect(SocketChannel channel, String host, int port) throws IOException {
        SSLEngine tls = (context == null ? load() : context).createSSLEngine(host, port);
        tls.setUseClientMode(true);
        if (!hasAuthorities()) {
            SSLParameters parameters = tls.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            tls.setSSLParameters(parameters);
        }
        return begin(channel, tls);
    }

    private boolean hasAuthorities() {
        return !authorityFile.get().isEmpty() || !authorityFolder.get().isEmpty();
    }

    private Transport begin(SocketChannel channel, SSLEngine tls) throws IOException {
        List<String> enabled = protocols.get().isEmpty() ? PROTOCOLS : Config.words(protocols.get());
        tls.setEnabledProtocols(enabled.toArray(new String[0]));
        return new TlsTransport(channel, tls);
    }
}
