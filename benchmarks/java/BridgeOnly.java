import fogbridge.client.Changes;
import fogbridge.client.Client;
import fogbridge.client.Endings;
import fogbridge.client.Placement;
import fogbridge.client.Timing;
import java.io.IOException;
import java.util.Random;

/** The bridge with made-up state and no simulation, as in {@link Baselines}. */
public final class BridgeOnly {
    /** A request changes its node three times: when it is sent, when it lands and when it ends. */
    private static final int CHANGES_PER_REQUEST = 3;

    private BridgeOnly() { }

    public static void main(String[] arguments) throws IOException {
        Random random = new Random(1000);
        Client.serve(arguments, (scenario, python) -> {
            int nodes = scenario.nodeCount();
            Changes changes = new Changes(nodes);
            for (double arrival : scenario.requests().arrival()) {
                for (int i = 0; i < CHANGES_PER_REQUEST; i++) {
                    changes.add(random.nextInt(nodes), random.nextInt(8), random.nextDouble() * 1000, 0, 1, arrival);
                }
                Placement.decode(python.decide(changes.take(), "", ""));
            }
            new Timing(new Endings(0), new double[nodes], new double[nodes], 0).sendTo(python);
        });
    }
}
