import fogbridge.client.Scenario;
import fogbridge.ifogsim.Simulation;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Scanner;
import java.util.stream.Stream;
import org.json.simple.JSONValue;
import py4j.ClientServer;
import py4j.DefaultGatewayServerListener;
import py4j.Py4JServerConnection;

/** What benchmarks/bridge.py compares with: plain Py4J in its fastest mode, and iFogSim with no Python. */
public final class Baselines {
    private static final List<String> LIVE = List.of("running", "backlog", "free_cpu", "free_memory");
    private final Random random = new Random(1000);

    /** A policy in Python, by three ways of showing it the nodes. */
    public interface Policy {
        int bare(int turn);

        int json(String nodes);

        int proxies(List<Map<String, Number>> nodes);
    }

    /** Reads the token from standard input, prints its port, and serves until that input ends. */
    public static void main(String[] arguments) throws Exception {
        ClientServer server = new ClientServer.ClientServerBuilder(new Baselines())
                .javaPort(0).authToken(new Scanner(System.in).nextLine()).autoStartJavaServer(false).build();
        server.getJavaServer().addListener(new DefaultGatewayServerListener() {
            @Override
            public void connectionStarted(Py4JServerConnection connection) {
                try {
                    connection.getSocket().setTcpNoDelay(true);
                } catch (SocketException e) {
                    throw new UncheckedIOException(e);
                }
            }
        });
        server.startServer();
        System.out.println(server.getJavaServer().getListeningPort());
        System.in.readAllBytes();
        System.exit(0);
    }

    public void bare(Policy policy, int calls) {
        for (int turn = 0; turn < calls; turn++) {
            policy.bare(turn);
        }
    }

    /** Sends the first {@code columns} of the live columns, each as a list. */
    public void json(Policy policy, int calls, int nodes, int columns) {
        for (int turn = 0; turn < calls; turn++) {
            Map<String, List<Number>> state = new HashMap<>();
            for (String column : LIVE.subList(0, columns)) {
                state.put(column, Stream.generate(() -> value(column)).limit(nodes).toList());
            }
            policy.json(JSONValue.toJSONString(state));
        }
    }

    /** Passes a map of running and backlog for each node. */
    public void proxies(Policy policy, int calls, int nodes) {
        for (int turn = 0; turn < calls; turn++) {
            List<Map<String, Number>> state = new ArrayList<>();
            for (int node = 0; node < nodes; node++) {
                state.add(new HashMap<>(Map.of("running", value("running"), "backlog", value("backlog"))));
            }
            policy.proxies(state);
        }
    }

    private Number value(String column) {
        if (column.equals("running")) {
            return random.nextInt(8);
        }
        return random.nextDouble() * 1000;
    }

    /** Runs a scenario whose placements are given, with spaces between. Returns how many never came back. */
    public int alone(byte[] message, String placements) {
        Scenario scenario = Scenario.decode(message);
        Iterator<String> answers = List.of(placements.split(" ")).iterator();
        return scenario.requestCount()
                - Simulation.run(scenario, (changes, own, endings) -> answers.next()).endings().count();
    }
}
