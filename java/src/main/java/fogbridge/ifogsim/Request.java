package fogbridge.ifogsim;

import fogbridge.client.Placement;
import fogbridge.client.Scenario;
import org.cloudbus.cloudsim.UtilizationModel;
import org.cloudbus.cloudsim.UtilizationModelFull;
import org.cloudbus.cloudsim.core.SimEntity;
import org.fog.entities.Tuple;
import org.fog.utils.FogEvents;

/**
 * An admitted request, as the tuple that crosses its route's channels, runs on its node, and crosses them back.
 *
 * <p>Those are its stops. Its id is its turn.
 */
final class Request extends Tuple {
    private static final UtilizationModel FULL = new UtilizationModelFull();
    private final Scenario scenario;
    private final SimEntity gateway;
    private final Station[] stops;
    private final int hops;
    private final double work;
    private final double wayOut;
    private final double wayBack;
    private int stop; // the one that it is at, or is travelling to
    private boolean travelling;
    private boolean ended;
    private double due;
    private double began;
    private double energy;
    private double deviceEnergy;

    Request(Simulation simulation, SimEntity gateway, int turn, Placement placement) {
        super(Node.APPLICATION, turn, Tuple.UP, Math.round(simulation.scenario().work(turn, placement.node())),
                1, 1, 1, FULL, FULL, FULL);
        this.gateway = gateway;
        scenario = simulation.scenario();
        stops = simulation.stops(placement);
        hops = placement.channels().length;
        work = scenario.settings().stock() ? getCloudletLength() : scenario.work(turn, placement.node());
        // A path: out = latency + input size / bandwidth; back = the response's round trip, less the latency out.
        double latency = placement.latency();
        wayOut = scenario.hasLinks() ? 0 : latency + scenario.requests().inputSize()[turn] / placement.bandwidth();
        wayBack = scenario.hasLinks() ? 0
                : 2 * latency + scenario.requests().responseSize()[turn] / placement.bandwidth() - latency;
        setUserId(stops[hops].getId());
        setTupleType("request");
        setSrcModuleName("gateway");
        setDestModuleName(Node.MODULE);
    }

    /** Leaves its gateway. From now on its node, and the channels on the way there, count it. */
    void setOff() {
        for (int i = 0; i <= hops; i++) {
            stops[i].changingLoad().expect(workAt(i), length());
        }
        travel(gateway, scenario.requests().arrival()[turn()] + wayOut);
    }

    void land() {
        Load load = stops[stop].changingLoad();
        if (stop > hops) { // a response is not expected
            load.expect(work(), length());
        }
        load.land(work(), length());
        travelling = false;
    }

    /** Its stop has served it, and it is past that stop at this time. */
    void moveOn(double time) {
        leave(0);
        stop++;
        travel(stops[stop - 1], time + wayBack);
    }

    /** Leaves whatever queue, link or processor it is in. */
    void drop(double time) {
        if (!travelling) {
            leave(Math.min(Math.max(stops[stop].cancel(this, time), 0), work()));
            stop++;
        }
        for (; stop <= hops; stop++) {
            Load load = stops[stop].changingLoad();
            load.land(work(), length());
            load.leave(work(), length());
        }
    }

    private void travel(SimEntity from, double landing) {
        travelling = true;
        due = landing;
        EventOrder.sendAt(from, stop < stops.length ? stops[stop] : gateway, landing, FogEvents.TUPLE_ARRIVAL, this);
    }

    private void leave(double workLeft) {
        stops[stop].changingLoad().leave(workLeft, length());
        double joules = stops[stop].energyOf(work() - workLeft);
        energy += joules;
        if (stop == hops ? stops[stop].index() == scenario.ownMachine(turn()) : stop == 0 || stop == 2 * hops) {
            deviceEnergy += joules;
        }
    }

    int turn() {
        return getCloudletId();
    }

    /** What it needs of its present stop, in MI or Gb. A tuple's own sizes are whole numbers, and at least 1. */
    double work() {
        return workAt(stop);
    }

    private double workAt(int i) {
        if (i == hops) {
            return work;
        }
        return (i < hops ? scenario.requests().inputSize() : scenario.requests().responseSize())[turn()];
    }

    private double length() {
        return scenario.requests().length()[turn()];
    }

    /** When it lands, if it is travelling; when it ends, if it has a core or a channel to itself. */
    double due() {
        return due;
    }

    /** It gets a core or a channel to itself, which serves it at this speed. */
    void begin(double time, double speed) {
        began = time;
        due = time + work() / speed;
    }

    /** Its work left at some time after {@link #begin}. */
    double workLeft(double time, double speed) {
        return work() - (time - began) * speed;
    }

    boolean ended() {
        return ended;
    }

    /** Its response is back, or it was dropped: any event that is still due for it is void. */
    void end() {
        ended = true;
    }

    /** Joules above idle, on its node and its links. */
    double energy() {
        return energy;
    }

    /** The part on its gateway's own machine, and on the links that touch its gateway. */
    double deviceEnergy() {
        return deviceEnergy;
    }
}
