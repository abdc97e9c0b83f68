package fogbridge.ifogsim;

import fogbridge.client.Placement;
import fogbridge.client.Policy;
import fogbridge.client.Scenario;
import fogbridge.client.Timing;
import java.util.Arrays;
import org.cloudbus.cloudsim.Log;
import org.cloudbus.cloudsim.core.CloudSim;
import org.fog.utils.TimeKeeper;

/** One run in iFogSim: a fog device for each node and for each direction of each link, and the gateways. */
public final class Simulation {
    /** {@code -Dfogbridge.stockLoop=true} runs the corrected devices too under CloudSim's own loop. */
    private static final boolean STOCK_LOOP = Boolean.getBoolean("fogbridge.stockLoop");
    private final Scenario scenario;
    private final EventOrder order = new EventOrder();
    private final Station[] stations;
    private final View view;
    private final Gateways gateways;

    private Simulation(Scenario scenario, Policy policy) {
        this.scenario = scenario;
        stations = new Station[scenario.stationCount()];
        view = new View(stations);
        try {
            gateways = new Gateways(this, policy);
            for (int i = 0; i < stations.length; i++) {
                stations[i] = station(i);
            }
        } catch (Exception e) {
            throw new IllegalStateException("iFogSim refused the topology", e);
        }
    }

    public static Timing run(Scenario scenario, Policy policy) {
        Log.disable();
        CloudSim.init(1, null, false);
        try {
            Simulation simulation = new Simulation(scenario, policy);
            if (STOCK_LOOP || scenario.settings().stock()) {
                CloudSim.startSimulation();
            } else {
                EventLoop.deliverAll();
            }
            return simulation.timing();
        } finally {
            // Leave nothing of this run in iFogSim's statics.
            EventLoop.abandon();
            TimeKeeper.getInstance().getTupleIdToCpuStartTime().clear();
        }
    }

    private Station station(int index) throws Exception {
        if (index >= scenario.nodeCount()) {
            return new Channel(this, index, scenario.links(), (index - scenario.nodeCount()) / 2);
        }
        return scenario.settings().stock() ? new StockNode(this, index) : new CorrectedNode(this, index);
    }

    private Timing timing() {
        double end = gateways.end();
        double[] busyTime = Arrays.stream(stations).mapToDouble(each -> each.busyTime(end)).toArray();
        double[] energy = Arrays.stream(stations, 0, scenario.nodeCount()).mapToDouble(each -> each.energy(end))
                .toArray();
        return new Timing(gateways.endings(), busyTime, energy, end);
    }

    /** The channels of a route, its node, and the opposite channels in reverse. */
    Station[] stops(Placement placement) {
        int[] channels = placement.channels();
        Station[] stops = new Station[2 * channels.length + 1];
        stops[channels.length] = stations[placement.node()];
        for (int hop = 0; hop < channels.length; hop++) {
            stops[hop] = stations[scenario.nodeCount() + channels[hop]];
            stops[stops.length - 1 - hop] = stations[scenario.nodeCount() + (channels[hop] ^ 1)];
        }
        return stops;
    }

    Scenario scenario() {
        return scenario;
    }

    EventOrder order() {
        return order;
    }

    View view() {
        return view;
    }
}
