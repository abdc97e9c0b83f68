import fogbridge.ifogsim.ModulePlacementPython;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.List;
import org.cloudbus.cloudsim.Log;
import org.cloudbus.cloudsim.Pe;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.power.PowerHost;
import org.cloudbus.cloudsim.provisioners.RamProvisionerSimple;
import org.cloudbus.cloudsim.sdn.overbooking.BwProvisionerOverbooking;
import org.cloudbus.cloudsim.sdn.overbooking.PeProvisionerOverbooking;
import org.fog.application.AppEdge;
import org.fog.application.AppLoop;
import org.fog.application.Application;
import org.fog.application.selectivity.FractionalSelectivity;
import org.fog.entities.Actuator;
import org.fog.entities.FogBroker;
import org.fog.entities.FogDevice;
import org.fog.entities.FogDeviceCharacteristics;
import org.fog.entities.Sensor;
import org.fog.entities.Tuple;
import org.fog.placement.Controller;
import org.fog.placement.ModuleMapping;
import org.fog.policy.AppModuleAllocationPolicy;
import org.fog.scheduler.StreamOperatorScheduler;
import org.fog.utils.FogLinearPowerModel;
import org.fog.utils.FogUtils;
import org.fog.utils.distribution.DeterministicDistribution;

/**
 * An ordinary iFogSim scenario: two greenhouses of three beds, each with a moisture probe and a valve.
 *
 * <p>Only the line that creates the placement knows of fogbridge. See docs/applications.md for how to run it.
 */
public final class Greenhouse {
    private static final String APP = "greenhouse";
    private final List<FogDevice> devices = new ArrayList<>();
    private final List<Sensor> sensors = new ArrayList<>();
    private final List<Actuator> actuators = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        Log.disable();
        CloudSim.init(1, Calendar.getInstance(), false);
        new Greenhouse().run(new FogBroker("broker").getId());
    }

    private void run(int user) throws Exception {
        FogDevice cloud = device("cloud", null, 0, 40_000, 32_000, 0.01);
        for (int house = 1; house <= 2; house++) {
            FogDevice hub = device("hub-" + house, cloud, 60, 4000, 2000, 0.002);
            for (int bed = 1; bed <= 3; bed++) {
                equip(device("bed-" + house + "-" + bed, hub, 3, 500, 256, 0), user);
            }
        }
        Application application = irrigation(user);
        ModuleMapping mapping = ModuleMapping.createModuleMapping();
        mapping.addModuleToDevice("archive", "cloud");

        Controller controller = new Controller("controller", devices, sensors, actuators);
        controller.submitApplication(application,
                new ModulePlacementPython(devices, sensors, actuators, application, mapping));
        CloudSim.startSimulation();
    }

    /** PROBE feeds filter, which asks forecast and then moves VALVE. Now and then forecast writes to archive. */
    private static Application irrigation(int user) {
        Application application = Application.createApplication(APP, user);
        application.addAppModule("filter", 32);
        application.addAppModule("forecast", 128);
        application.addAppModule("archive", 512);
        application.addAppEdge("PROBE", "filter", 1000, 200, "PROBE", Tuple.UP, AppEdge.SENSOR);
        application.addAppEdge("filter", "forecast", 12_000, 400, "READING", Tuple.UP, AppEdge.MODULE);
        application.addAppEdge("forecast", "filter", 200, 100, "ADVICE", Tuple.DOWN, AppEdge.MODULE);
        application.addAppEdge("filter", "VALVE", 10, 50, "SETTING", Tuple.DOWN, AppEdge.ACTUATOR);
        application.addAppEdge("forecast", "archive", 200, 2000, 5000, "SUMMARY", Tuple.UP, AppEdge.MODULE);
        application.addTupleMapping("filter", "PROBE", "READING", new FractionalSelectivity(1));
        application.addTupleMapping("forecast", "READING", "ADVICE", new FractionalSelectivity(1));
        application.addTupleMapping("filter", "ADVICE", "SETTING", new FractionalSelectivity(1));
        application.setLoops(List.of(new AppLoop(List.of("PROBE", "filter", "forecast", "filter", "VALVE"))));
        return application;
    }

    private void equip(FogDevice bed, int user) {
        Sensor probe = new Sensor("probe-" + bed.getName(), "PROBE", user, APP, new DeterministicDistribution(20));
        probe.setGatewayDeviceId(bed.getId());
        probe.setLatency(1.0);
        sensors.add(probe);
        Actuator valve = new Actuator("valve-" + bed.getName(), user, APP, "VALVE");
        valve.setGatewayDeviceId(bed.getId());
        valve.setLatency(1.0);
        actuators.add(valve);
    }

    private FogDevice device(String name, FogDevice parent, double latency, int mips, int ram, double rate)
            throws Exception {
        List<Pe> processors = List.of(new Pe(0, new PeProvisionerOverbooking(mips)));
        PowerHost host = new PowerHost(FogUtils.generateEntityId(), new RamProvisionerSimple(ram),
                new BwProvisionerOverbooking(10_000), 1_000_000, processors, new StreamOperatorScheduler(processors),
                new FogLinearPowerModel(mips / 50.0, mips / 100.0));
        FogDevice device = new FogDevice(name, new FogDeviceCharacteristics("x86", "Linux", "Xen", host, 0, 0, 0, 0, 0),
                new AppModuleAllocationPolicy(List.of(host)), new ArrayList<>(), 10, 10_000, 10_000, latency, rate);
        device.setParentId(parent == null ? -1 : parent.getId());
        devices.add(device);
        return device;
    }
}
