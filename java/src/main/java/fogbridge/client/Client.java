package fogbridge.client;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;

/** A JVM's whole life: connect, play one run after another, and never outlive the process that started it. */
public final class Client {
    private static final int GRACE_SECONDS = 3; // a gateway that has succeeded may exit before this JVM does

    private Client() { }

    /**
     * Plays the runs that Python asks for, and exits with 0 only if Python says that they succeeded.
     *
     * @param arguments {@code --child} if Python started this JVM; otherwise it looks for a gateway
     */
    public static void serve(String[] arguments, BiConsumer<Scenario, Python> simulator) throws IOException {
        try {
            Python python = List.of(arguments).contains("--child") ? connectToParent() : connectToGateway();
            for (byte[] run = python.next(Scenario.FORMAT); run.length > 0; run = python.next(Scenario.FORMAT)) {
                try {
                    simulator.accept(Scenario.decode(run), python);
                } catch (Refusal abandoned) {
                    continue; // Python reports why, and may well start another run.
                }
            }
        } catch (BridgeException e) {
            System.err.println("error: " + e.getMessage());
            System.exit(1);
        }
    }

    /**
     * The port and the token come on standard input, which ends when Python does, however it dies. One more line
     * lets this JVM end by itself, which takes longer while a thread is reading.
     */
    public static Python connectToParent() throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        int port = Integer.parseInt(input.readLine());
        String token = input.readLine();
        Thread watcher = new Thread(() -> {
            try {
                if (input.readLine() != null) {
                    return;
                }
            } catch (IOException e) {
                e.printStackTrace();
            }
            halt();
        }, "parent-watcher");
        watcher.setDaemon(true);
        watcher.start();
        return Link.connect(port, token);
    }

    private static Python connectToGateway() {
        ProcessHandle.current().parent().ifPresent(Client::endAfter);
        Rendezvous.Meeting meeting = Rendezvous.meet("gateway");
        ProcessHandle.of(meeting.pid()).ifPresent(Client::endAfter);
        System.err.println("Connected to gateway " + meeting.pid() + ". The results appear in its terminal.");
        return meeting.python();
    }

    private static void endAfter(ProcessHandle process) {
        process.onExit().thenRunAsync(Client::halt, CompletableFuture.delayedExecutor(GRACE_SECONDS, TimeUnit.SECONDS));
    }

    private static void halt() {
        System.err.println("error: the process that this JVM works for has gone");
        Runtime.getRuntime().halt(1);
    }
}
