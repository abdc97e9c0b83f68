package fogbridge.ifogsim;

import fogbridge.client.Changes;
import fogbridge.client.Scenario;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import org.cloudbus.cloudsim.Pe;
import org.cloudbus.cloudsim.core.SimEvent;
import org.cloudbus.cloudsim.power.PowerHost;
import org.cloudbus.cloudsim.provisioners.RamProvisionerSimple;
import org.cloudbus.cloudsim.sdn.overbooking.BwProvisionerOverbooking;
import org.cloudbus.cloudsim.sdn.overbooking.PeProvisionerOverbooking;
import org.fog.application.AppModule;
import org.fog.application.Application;
import org.fog.entities.FogDevice;
import org.fog.entities.FogDeviceCharacteristics;
import org.fog.policy.AppModuleAllocationPolicy;
import org.fog.scheduler.StreamOperatorScheduler;
import org.fog.scheduler.TupleScheduler;
import org.fog.utils.FogEvents;
import org.fog.utils.FogLinearPowerModel;

/**
 * A fog device with one module, which runs every request placed on it. This class only watches the device.
 *
 * <p>Room is the ledger's business, in Python. Here RAM, bandwidth and storage just hold the one module.
 */
abstract class Node extends FogDevice {
    private static final double SCHEDULING_INTERVAL = 10; // as in iFogSim's examples
    private final int index;
    private final BitSet changed;
    private final AppModule module;
    private int travelling;

    Node(Scenario scenario, int index, BitSet changed, int owner, TupleScheduler scheduler) throws Exception {
        this(host(scenario, index), changed, owner, scheduler);
    }

    private Node(PowerHost host, BitSet changed, int owner, TupleScheduler scheduler) throws Exception {
        // A user's name for a node could hold a space, which CloudSim refuses, or be "cloud", which is special.
        super("node-" + host.getId(), new FogDeviceCharacteristics("x86", "Linux", "Xen", host, 0, 0, 0, 0, 0),
                new AppModuleAllocationPolicy(List.of(host)), new ArrayList<>(), SCHEDULING_INTERVAL, 1, 1, 0, 1);
        this.index = host.getId();
        this.changed = changed;
        module = new AppModule(
                index, "service", "requests", owner, host.getTotalMips(), 1, 1, 1, "Xen", scheduler, new HashMap<>());
    }

    private static PowerHost host(Scenario scenario, int index) {
        // CloudSim keeps a processor's speed in an int.
        double mips = Math.min(Math.max(Math.rint(scenario.mips()[index]), 1), Integer.MAX_VALUE);
        List<Pe> processors = List.of(new Pe(0, new PeProvisionerOverbooking(mips)));
        return new PowerHost(index, new RamProvisionerSimple(1), new BwProvisionerOverbooking(1), 1, processors,
                new StreamOperatorScheduler(processors),
                new FogLinearPowerModel(scenario.busyPower()[index], scenario.idlePower()[index]));
    }

    /** Sends itself what iFogSim's controller would: the application, and then its module. */
    @Override
    public void startEntity() {
        Application application = Application.createApplication(module.getAppId(), module.getUserId());
        application.getModules().add(module);
        sendNow(getId(), FogEvents.APP_SUBMIT, application);
        sendNow(getId(), FogEvents.LAUNCH_MODULE, module);
    }

    @Override
    public void processEvent(SimEvent event) {
        changed.set(index);
        if (event.getTag() == FogEvents.TUPLE_ARRIVAL) {
            travelling--;
        }
        super.processEvent(event);
    }

    /** Counts a request from the moment that it is sent here. */
    void expect(Request request) {
        changed.set(index);
        travelling++;
    }

    final AppModule module() {
        return module;
    }

    /** Requests placed here whose work is not done, those on their way included. */
    final int running() {
        return travelling + module.getCloudletScheduler().runningCloudlets();
    }

    final void describe(Changes changes) {
        double since = lastUtilization > 0 ? module.getCloudletScheduler().getPreviousTime() : Double.POSITIVE_INFINITY;
        changes.add(index, running(), backlog(), since);
    }

    /** The MI that the running requests had left when the scheduler last looked. */
    abstract double backlog();

    /** Seconds at full load up to {@code end}: at a price of 1 for each MI, the device's bill counts them. */
    final double busyTime(double end) {
        return getTotalCost() / getHost().getTotalMips() + unbilled(end) * lastUtilization;
    }

    /** Joules up to {@code end}. */
    final double energy(double end) {
        return getEnergyConsumption() + unbilled(end) * getHost().getPowerModel().getPower(lastUtilization);
    }

    private double unbilled(double end) {
        return Math.max(end - lastUtilizationUpdateTime, 0);
    }
}
