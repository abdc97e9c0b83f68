package fogbridge.client;

import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import py4j.GatewayServer;
import py4j.Py4JException;

/** Finds a gateway that the user started by hand, from the notices that bridge/jvm/rendezvous.py posts. */
public final class Rendezvous {
    private static final Duration PATIENCE = Duration.ofMinutes(15);
    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final int CONNECT_MILLISECONDS = 2000;

    private final String command;
    private final Set<String> said = new HashSet<>();

    /** A live link, and the process at its other end. */
    public record Meeting(Python python, long pid) { }

    private record Notice(long pid, int port, String token, String label) {
        static Notice read(Path file) throws IOException {
            List<String> lines = Files.readAllLines(file);
            return new Notice(
                    Long.parseLong(lines.get(0)), Integer.parseInt(lines.get(1)), lines.get(2), lines.get(4));
        }

        boolean isLive() {
            if (ProcessHandle.of(pid).isEmpty()) {
                return false;
            }
            // The id may have passed to another process.
            try (Socket probe = new Socket(Proxy.NO_PROXY)) {
                probe.connect(new InetSocketAddress(GatewayServer.defaultAddress(), port), CONNECT_MILLISECONDS);
                return true;
            } catch (IOException e) {
                return false;
            }
        }
    }

    private Rendezvous(String command) {
        this.command = command;
    }

    /** Waits until exactly one {@code fogbridge <command>} is waiting too, and connects to it. */
    public static Meeting meet(String command) {
        return new Rendezvous(command).await();
    }

    private Meeting await() {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (Instant.now().isBefore(deadline)) {
            List<Notice> waiting = waiting();
            if (waiting.size() > 1) {
                throw ambiguous(waiting);
            }
            for (Notice notice : waiting) {
                try {
                    return new Meeting(Link.connect(notice.port, notice.token), notice.pid);
                } catch (IOException | Py4JException e) {
                    sayStale(notice);
                }
            }
            sayOnce("Waiting for `fogbridge " + command + "`. Start it in another terminal.");
            LockSupport.parkNanos(PAUSE.toNanos());
        }
        throw new BridgeException("no `fogbridge " + command + "` appeared in " + PATIENCE.toMinutes()
                + " minutes. Start it as the same user, with the same FOGBRIDGE_CACHE if you set one");
    }

    private List<Notice> waiting() {
        String wanted = variable("FOGBRIDGE_GATEWAY", "");
        File[] files = folder().toFile().listFiles((parent, name) -> name.endsWith("." + command));
        List<Notice> waiting = new ArrayList<>();
        for (File file : Objects.requireNonNullElse(files, new File[0])) {
            try {
                Notice notice = Notice.read(file.toPath());
                if (!wanted.isEmpty() && !wanted.equals(Long.toString(notice.pid))) {
                    sayOnce("Passing over gateway " + notice.pid + ": you asked for " + wanted + ".");
                } else if (notice.isLive()) {
                    waiting.add(notice);
                } else {
                    sayStale(notice);
                }
            } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
                sayOnce("Ignoring the unreadable address " + file + ".");
            }
        }
        return waiting;
    }

    private static BridgeException ambiguous(List<Notice> waiting) {
        StringBuilder message = new StringBuilder(waiting.size() + " gateways are waiting:\n");
        for (Notice notice : waiting) {
            message.append("  ").append(notice.pid).append("  ").append(notice.label).append('\n');
        }
        message.append("Choose one by its number: set FOGBRIDGE_GATEWAY, or use `gradle run -Pgateway=NUMBER`");
        return new BridgeException(message.toString());
    }

    private void sayStale(Notice notice) {
        sayOnce("Ignoring a stale address: gateway " + notice.pid + " has gone. Start `fogbridge " + command
                + "` again.");
    }

    private void sayOnce(String message) {
        if (said.add(message)) {
            System.err.println(message);
        }
    }

    private static Path folder() {
        // Python's idea of the home folder, which on POSIX follows HOME where Java's does not.
        String home = variable(File.separatorChar == '/' ? "HOME" : "USERPROFILE", System.getProperty("user.home"));
        return Path.of(variable("FOGBRIDGE_CACHE", home + "/.fogbridge"), "gateways");
    }

    private static String variable(String name, String otherwise) {
        String value = System.getenv(name);
        return value == null || value.isEmpty() ? otherwise : value;
    }
}
