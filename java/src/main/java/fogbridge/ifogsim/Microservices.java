package fogbridge.ifogsim;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.math3.util.Pair;
import org.cloudbus.cloudsim.core.CloudSim;
import org.fog.application.AppEdge;
import org.fog.application.AppModule;
import org.fog.application.Application;
import org.fog.entities.FogDevice;
import org.fog.entities.MicroserviceFogDevice;
import org.fog.entities.PlacementRequest;
import org.fog.entities.Tuple;
import org.fog.placement.MicroservicePlacementLogic;
import org.fog.placement.MicroservicesController;
import org.fog.placement.PlacementLogicOutput;
import org.fog.utils.ModuleLaunchConfig;

/** Orchestrators answer placement requests during the run. Once taken over, they all put them to the policy. */
final class Microservices implements Family, MicroservicePlacementLogic {
    private static final String LOGIC = "microservicePlacementLogic";
    private static final int DONE = -1;
    private final List<FogDevice> devices = Reporter.entities(FogDevice.class);
    private final List<Integer> ids = devices.stream().map(FogDevice::getId).toList();
    private final List<Application> applications = new ArrayList<>();
    private final Collection<PlacementRequest> requests;

    /** {@code requests} grows with those that have been made. Each says where its microservices are now. */
    Microservices(List<MicroservicesController> controllers, Collection<PlacementRequest> requests) {
        this.requests = requests;
        for (MicroservicesController controller : controllers) {
            ((Map<?, ?>) Fields.get(controller, "applications")).values()
                    .forEach(application -> applications.add((Application) application));
        }
        applications.sort(Comparator.comparing(Application::getAppId));
    }

    @Override
    public String name() {
        return "microservices";
    }

    @Override
    public List<FogDevice> devices() {
        return devices;
    }

    @Override
    public List<Application> applications() {
        return applications;
    }

    @Override
    public List<String> placements() {
        return applications.stream().map(application -> "MicroservicePlacementLogic").toList();
    }

    @Override
    public Map<String, List<String>> pinned(int application) {
        Map<String, List<String>> pinned = new HashMap<>();
        applications.get(application).getSpecialPlacementInfo().forEach((module, names) -> names.forEach(
                name -> pinned.computeIfAbsent(name, absent -> new ArrayList<>()).add(module)));
        return pinned;
    }

    @Override
    public List<?> layout() {
        List<List<Object>> rows = new ArrayList<>();
        for (PlacementRequest request : requests) {
            request.getPlacedMicroservices().forEach((module, id) -> rows.add(
                    List.of(indexOf(request), ids.indexOf(request.getGatewayDeviceId()), module, ids.indexOf(id))));
        }
        return rows;
    }

    @Override
    public void takeOver(List<?> plans) {
        for (MicroserviceFogDevice device : Reporter.entities(MicroserviceFogDevice.class)) {
            if (device.getControllerComponent() != null) {
                Fields.set(device.getControllerComponent(), LOGIC, this);
            }
        }
    }

    @Override
    public PlacementLogicOutput run(List<FogDevice> monitored, Map<String, Application> known,
            Map<Integer, Map<String, Double>> resources, List<PlacementRequest> batch) {
        PlacementLogicOutput output = new PlacementLogicOutput(new HashMap<>(), new HashMap<>(), new HashMap<>());
        for (PlacementRequest request : batch) {
            Map<String, Integer> chosen = new TreeMap<>();
            ((Map<?, ?>) Launcher.ask("request", question(request))).forEach(
                    (module, device) -> chosen.put((String) module, ids.get(((Number) device).intValue())));
            request.getPlacedMicroservices().putAll(chosen);
            chosen.forEach((module, id) -> deploy(request, module, id, output));
            output.getPrStatus().put(request, DONE);
        }
        return output;
    }

    private Map<String, Object> question(PlacementRequest request) {
        return Map.of(
                "time", CloudSim.clock(),
                "application", indexOf(request),
                "gateway", ids.indexOf(request.getGatewayDeviceId()),
                "placed", new ArrayList<>(request.getPlacedMicroservices().keySet()),
                "layout", layout(),
                "parents", devices.stream().map(device -> ids.indexOf(device.getParentId())).toList(),
                "clusters", devices.stream().map(device -> device.getClusterMembers().stream().map(id -> List.of(
                        ids.indexOf(id), device.getClusterMembersToLatencyMap().get(id),
                        device.getClusterLinkBandwidth())).toList()).toList());
    }

    /** Launches an instance, and tells the devices of the microservices that call it where it is. */
    private void deploy(PlacementRequest request, String module, int id, PlacementLogicOutput output) {
        Application application = applications.get(indexOf(request));
        output.getPerDevice().computeIfAbsent(id, absent -> new HashMap<>())
                .computeIfAbsent(application, absent -> new ArrayList<>())
                .add(new ModuleLaunchConfig(new AppModule(application.getModuleByName(module)), 1));
        for (AppEdge edge : application.getEdges()) {
            Integer caller = request.getPlacedMicroservices().get(edge.getSource());
            if (caller != null && edge.getDestination().equals(module) && edge.getDirection() == Tuple.UP) {
                output.getServiceDiscoveryInfo().computeIfAbsent(caller, absent -> new ArrayList<>())
                        .add(new Pair<>(module, id));
            }
        }
    }

    private int indexOf(PlacementRequest request) {
        return applications.stream().map(Application::getAppId).toList().indexOf(request.getApplicationId());
    }

    @Override
    public void updateResources(Map<Integer, Map<String, Double>> resources) { }

    @Override
    public void postProcessing() { }
}
