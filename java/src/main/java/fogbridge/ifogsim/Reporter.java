package fogbridge.ifogsim;

import fogbridge.client.BridgeException;
import fogbridge.client.Python;
import fogbridge.client.Rendezvous;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.SimEntity;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.application.AppLoop;
import org.fog.application.Application;
import org.fog.entities.FogDevice;
import org.fog.utils.Config;
import org.fog.utils.NetworkUsageMonitor;
import org.fog.utils.TimeKeeper;
import org.json.simple.JSONValue;

/** Holds the link for all the applications of one simulation, and sends Python its results when it ends. */
class Reporter extends SimEntity {
    private static final String NAME = "fogbridge-reporter";
    final Census census = new Census();
    final List<Application> applications = new ArrayList<>();
    private final Python python;
    private double earlierNetworkUsage;
    private boolean reported;

    Reporter(String name, Python python) {
        super(name);
        this.python = python;
    }

    /** Adds an application to the results. The first one of a simulation waits for the gateway. */
    static Python watch(Application application) {
        Reporter reporter = CloudSim.getEntity(NAME) instanceof Reporter existing ? existing
                : new Reporter(NAME, Rendezvous.meet("application").python());
        reporter.applications.add(application);
        return reporter.python;
    }

    /** The simulation's entities of one type, in the order in which they were made. */
    static <T> List<T> entities(Class<T> type) {
        return CloudSim.getEntityList().stream().filter(type::isInstance).map(type::cast).toList();
    }

    @Override
    public void startEntity() {
        earlierNetworkUsage = NetworkUsageMonitor.getNetworkUsage(); // it outlives a simulation
        census.begin();
        // iFogSim's controllers end a run with System.exit. An earlier exit, or Ctrl-C, has no results.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (CloudSim.clock() >= Config.MAX_SIMULATION_TIME) {
                report();
            }
        }));
    }

    @Override
    public void processEvent(SimEvent event) { }

    @Override
    public void shutdownEntity() {
        report();
    }

    /** Which device served each gateway with each module, in each arrangement that the run went through. */
    List<?> layouts() {
        return List.of();
    }

    private synchronized void report() {
        if (reported) {
            return;
        }
        reported = true;
        List<Map<String, Object>> loops = new ArrayList<>();
        applications.forEach(application -> application.getLoops().forEach(loop -> loops.add(loop(application, loop))));
        List<FogDevice> devices = entities(FogDevice.class);
        Map<String, Object> results = Map.of(
                "end", CloudSim.clock(),
                "network_usage", NetworkUsageMonitor.getNetworkUsage() - earlierNetworkUsage,
                "loops", loops,
                "lost", census.lost(devices),
                "migrations", census.migrations(),
                "layouts", layouts(),
                "devices", devices.stream().map(device -> Map.of(
                        "node", device.getName(),
                        "energy", device.getEnergyConsumption(),
                        "cost", device.getTotalCost())).toList());
        try {
            python.report(JSONValue.toJSONString(results));
        } catch (BridgeException e) {
            System.err.println("error: the results were not saved: " + e.getMessage());
        }
    }

    private static Map<String, Object> loop(Application application, AppLoop loop) {
        TimeKeeper times = TimeKeeper.getInstance();
        return Map.of(
                "application", application.getAppId(),
                "loop", String.join(" > ", loop.getModules()),
                "begun", times.getLoopIdToTupleIds().getOrDefault(loop.getLoopId(), List.of()).size(),
                "completed", times.getLoopIdToCurrentNum().getOrDefault(loop.getLoopId(), 0),
                "delay", times.getLoopIdToCurrentAverage().getOrDefault(loop.getLoopId(), Double.NaN));
    }
}
