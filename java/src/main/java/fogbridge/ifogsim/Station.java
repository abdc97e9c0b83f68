package fogbridge.ifogsim;

import fogbridge.client.Changes;
import fogbridge.ifogsim.EventOrder.Kind;
import java.util.ArrayList;
import java.util.List;
import org.cloudbus.cloudsim.Pe;
import org.cloudbus.cloudsim.core.SimEvent;
import org.cloudbus.cloudsim.power.PowerHost;
import org.cloudbus.cloudsim.provisioners.RamProvisionerSimple;
import org.cloudbus.cloudsim.sdn.overbooking.BwProvisionerOverbooking;
import org.cloudbus.cloudsim.sdn.overbooking.PeProvisionerOverbooking;
import org.fog.entities.FogDevice;
import org.fog.entities.FogDeviceCharacteristics;
import org.fog.policy.AppModuleAllocationPolicy;
import org.fog.scheduler.StreamOperatorScheduler;
import org.fog.utils.FogEvents;
import org.fog.utils.FogLinearPowerModel;

/**
 * A fog device at which tuples wait and are served: a node, or one direction of a link.
 *
 * <p>Room is the ledger's business, in Python. Here RAM, bandwidth and storage just hold a node's one module.
 */
abstract class Station extends FogDevice {
    private static final double SCHEDULING_INTERVAL = 10; // as in iFogSim's examples
    private final Simulation simulation;
    private final Rating rating;
    private final int index;
    private final Load load = new Load();

    /** Each core's speed in MI/s or Gb/s, and the whole station's watts when idle and with every core in use. */
    record Rating(double speed, double cores, double idlePower, double busyPower) { }

    Station(Simulation simulation, int index, Rating rating) throws Exception {
        this(simulation, host(index, rating), rating);
    }

    private Station(Simulation simulation, PowerHost host, Rating rating) throws Exception {
        // A user's name for a node could hold a space, which CloudSim refuses, or be "cloud", which is special.
        super("station-" + host.getId(), new FogDeviceCharacteristics("x86", "Linux", "Xen", host, 0, 0, 0, 0, 0),
                new AppModuleAllocationPolicy(List.of(host)), new ArrayList<>(), SCHEDULING_INTERVAL, 1, 1, 0, 1);
        this.simulation = simulation;
        this.rating = rating;
        index = host.getId();
    }

    private static PowerHost host(int index, Rating rating) {
        // CloudSim keeps a processor's speed in an int.
        double mips = Math.min(Math.max(Math.rint(rating.speed), 1), Integer.MAX_VALUE);
        List<Pe> processors = List.of(new Pe(0, new PeProvisionerOverbooking(mips)));
        return new PowerHost(index, new RamProvisionerSimple(1), new BwProvisionerOverbooking(1), 1, processors,
                new StreamOperatorScheduler(processors), new FogLinearPowerModel(rating.busyPower, rating.idlePower));
    }

    @Override
    public void startEntity() { }

    @Override
    public final void processEvent(SimEvent event) {
        receive(event);
        simulation.order().release();
    }

    /** Holds a tuple's event, or an alarm, until its place in the order has come. */
    void receive(SimEvent event) {
        if (event.getData() instanceof Request request) {
            Kind kind = event.getTag() == FogEvents.TUPLE_ARRIVAL ? Kind.LANDING : Kind.END;
            simulation.order().hold(request.due(), kind, request.turn(), () -> {
                if (!request.ended()) {
                    dispatch(event);
                }
            });
        } else if (event.getData() instanceof Double alarm) {
            simulation.order().hold(alarm, Kind.END, 0, () -> dispatch(event));
        } else {
            dispatch(event);
        }
    }

    /** Lets iFogSim's device call the method that the event's tag stands for. */
    final void dispatch(SimEvent event) {
        super.processEvent(event);
    }

    /** How many cores are at work. */
    abstract double busyCores();

    /** Takes a tuple out of its queue or its service. Returns its work left. */
    abstract double cancel(Request request, double time);

    /** Accounts for the work and the energy up to a time, before anything changes. Returns how far that is. */
    final double settle(double time) {
        double elapsed = Math.max(time - lastUtilizationUpdateTime, 0);
        changingLoad().serve(elapsed * rating.speed * busyCores());
        energyConsumption += elapsed * getHost().getPowerModel().getPower(utilisation());
        totalCost += elapsed * utilisation() * getHost().getTotalMips();
        lastUtilizationUpdateTime = Math.max(lastUtilizationUpdateTime, time);
        return lastUtilizationUpdateTime;
    }

    /** Adds what a policy may see of it. */
    void describe(Changes changes) {
        changes.add(index, load.running(), load.backlog(), load.coming(), busyCores(), lastUtilizationUpdateTime);
    }

    final Load load() {
        return load;
    }

    /** Its load, for a change. */
    final Load changingLoad() {
        changed();
        return load;
    }

    /** The policy will be sent its load anew. */
    final void changed() {
        simulation.view().mark(index);
    }

    final int index() {
        return index;
    }

    final double now() {
        return simulation.order().now();
    }

    /** Joules above idle = one core's power above idle x the work done / speed. */
    final double energyOf(double work) {
        return (rating.busyPower - rating.idlePower) / rating.cores * work / rating.speed;
    }

    /** Seconds at full load up to {@code end}: at a price of 1 for each MI, the device's bill counts them. */
    final double busyTime(double end) {
        return getTotalCost() / getHost().getTotalMips() + unbilled(end) * utilisation();
    }

    /** Joules up to {@code end}. */
    final double energy(double end) {
        return getEnergyConsumption() + unbilled(end) * getHost().getPowerModel().getPower(utilisation());
    }

    private double utilisation() {
        return busyCores() / rating.cores;
    }

    /** Seconds from the meter's last reading to the end. A drop can put the end an instant before it. */
    double unbilled(double end) {
        return end - lastUtilizationUpdateTime;
    }
}
