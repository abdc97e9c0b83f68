package fogbridge.client;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import javax.net.SocketFactory;
import py4j.CallbackClient;
import py4j.CallbackConnection;
import py4j.Gateway;
import py4j.GatewayServer;
import py4j.Protocol;
import py4j.Py4JNetworkException;

/**
 * One Py4J connection to Python. Java opens no port, so nothing can call into this JVM.
 *
 * <p>Py4J's own client keeps a pool: it closes idle connections, and repeats a failed call on a new one.
 * A run is a single conversation, so this one holds on to its connection and repeats nothing.
 */
public final class Link extends CallbackClient {
    private static final int NO_TIMEOUT = 0;
    private final CallbackConnection connection;

    private Link(int port, String token) throws IOException {
        super(port, GatewayServer.defaultAddress(), token, NO_TIMEOUT, DEFAULT_MIN_CONNECTION_TIME_UNIT,
                new Undelayed(), false, NO_TIMEOUT);
        connection = new CallbackConnection(port, address, socketFactory, NO_TIMEOUT, token);
        connection.start();
    }

    /** Connects on loopback, presents the token and says hello. */
    public static Python connect(int port, String token) throws IOException {
        Link link = new Link(port, token);
        Class<?>[] interfaces = {Python.class};
        Python python = (Python) link.getPythonServerEntryPoint(new Gateway(null, link), interfaces);
        python.hello(Python.PROTOCOL, System.getProperty("fogbridge.ifogsim", ""));
        return new Shortcut(link, python);
    }

    @Override
    public String sendCommand(String command, boolean blocking) {
        String answer;
        try {
            answer = connection.sendCommand(command, blocking);
        } catch (Py4JNetworkException e) {
            throw new BridgeException("the Python side went away before the run ended; see its terminal");
        }
        if (Protocol.isError(answer)) {
            throw new Refusal(Protocol.getString(answer.substring(1)));
        }
        return answer;
    }

    /**
     * Py4J's proxy, but for {@code decide}. That is the inner loop, and its texts are base64, so its command needs
     * neither reflection nor escapes.
     */
    private record Shortcut(Link link, Python proxy) implements Python {
        private static final String DECIDE = "c\n" + Protocol.ENTRY_POINT_OBJECT_ID + "\ndecide\ns";

        @Override
        public String decide(String changes, String own, String endings) {
            return link.sendCommand(DECIDE + changes + "\ns" + own + "\ns" + endings + "\ne\n", true)
                    .substring("ys".length());
        }

        @Override
        public boolean hello(int protocol, String ifogsim) {
            return proxy.hello(protocol, ifogsim);
        }

        @Override
        public byte[] next(int format) {
            return proxy.next(format);
        }

        @Override
        public boolean finish(String endings, String meters) {
            return proxy.finish(endings, meters);
        }

        @Override
        public String placeModules(String application) {
            return proxy.placeModules(application);
        }

        @Override
        public String ask(String topic, String question) {
            return proxy.ask(topic, question);
        }

        @Override
        public boolean report(String results) {
            return proxy.report(results);
        }
    }

    /** Without TCP_NODELAY, a message longer than Py4J's buffer waits for a delayed acknowledgement. */
    private static final class Undelayed extends SocketFactory {
        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort)
                throws IOException {
            Socket socket = new Socket(Proxy.NO_PROXY);
            socket.setTcpNoDelay(true);
            socket.connect(new InetSocketAddress(host, port));
            return socket;
        }

        @Override
        public Socket createSocket(InetAddress host, int port) throws IOException {
            return createSocket(host, port, null, 0);
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException("Py4J connects by address");
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException("Py4J connects by address");
        }
    }
}
