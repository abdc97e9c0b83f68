package fogbridge.ifogsim;

import fogbridge.client.Changes;
import fogbridge.client.Python;
import fogbridge.client.Scenario;
import fogbridge.client.Timing;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.ToIntFunction;
import org.cloudbus.cloudsim.Log;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.entities.FogBroker;
import org.fog.utils.FogEvents;
import org.fog.utils.TimeKeeper;

/**
 * One run in iFogSim. As the broker it stands for the gateways: it sends requests out and times their responses.
 *
 * <p>Each path has its own delay and does not congest, so tuples skip iFogSim's tree of shared links.
 */
public final class Simulation extends FogBroker {
    private final Scenario scenario;
    private final Node[] nodes;
    private final BitSet changed = new BitSet();
    private final double[] responseTime;
    private double end;

    private Simulation(Scenario scenario) throws Exception {
        super("gateways");
        this.scenario = scenario;
        nodes = new Node[scenario.nodeCount()];
        for (int i = 0; i < nodes.length; i++) {
            nodes[i] = scenario.stock()
                    ? new StockNode(scenario, i, changed, getId())
                    : new CorrectedNode(scenario, i, changed, getId());
        }
        responseTime = new double[scenario.requestCount()];
        Arrays.fill(responseTime, Double.NaN);
    }

    /** Runs a scenario. At each arrival {@code decide} is given the {@link Changes} and names the node. */
    public static Timing run(Scenario scenario, ToIntFunction<String> decide) {
        Log.disable();
        CloudSim.init(1, null, false);
        try {
            return create(scenario).play(decide);
        } finally {
            // Leave nothing of this run in iFogSim's statics.
            CloudSim.abruptallyTerminate();
            CloudSim.finishSimulation();
            TimeKeeper.getInstance().getTupleIdToCpuStartTime().clear();
        }
    }

    private static Simulation create(Scenario scenario) {
        try {
            return new Simulation(scenario);
        } catch (Exception e) {
            throw new IllegalStateException("iFogSim refused the topology", e);
        }
    }

    private Timing play(ToIntFunction<String> decide) {
        Changes changes = new Changes(nodes.length);
        CloudSim.runStart();
        for (int turn = 0; turn < responseTime.length; turn++) {
            double arrival = scenario.arrival()[turn];
            EventLoop.runUntil(arrival + scenario.instant());
            EventLoop.setClock(arrival);
            end = Math.max(end, arrival);
            for (int i = changed.nextSetBit(0); i >= 0; i = changed.nextSetBit(i + 1)) {
                nodes[i].describe(changes);
            }
            changed.clear();
            int node = decide.applyAsInt(changes.take());
            if (node != Python.UNPLACED) {
                dispatch(turn, node);
            }
        }
        EventLoop.runUntil(Double.POSITIVE_INFINITY);
        double[] busyTime = Arrays.stream(nodes).mapToDouble(node -> node.busyTime(end)).toArray();
        double[] energy = Arrays.stream(nodes).mapToDouble(node -> node.energy(end)).toArray();
        return new Timing(responseTime, busyTime, energy, end);
    }

    private void dispatch(int turn, int node) {
        Request request = new Request(turn, scenario.length()[turn], node, nodes[node].module());
        nodes[node].expect(request);
        send(nodes[node].getId(), scenario.wayOut(turn, node), FogEvents.TUPLE_ARRIVAL, request);
    }

    @Override
    public void processEvent(SimEvent event) {
        if (event.getData() instanceof Request request) {
            int turn = request.getCloudletId();
            if (event.getTag() == CloudSimTags.CLOUDLET_RETURN) {
                send(getId(), scenario.wayBack(turn, request.node()), FogEvents.TUPLE_FINISHED, request);
            } else {
                responseTime[turn] = CloudSim.clock() - scenario.arrival()[turn];
                end = Math.max(end, CloudSim.clock());
            }
        }
    }
}
