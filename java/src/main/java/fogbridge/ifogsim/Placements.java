package fogbridge.ifogsim;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.cloudbus.cloudsim.Vm;
import org.cloudbus.cloudsim.core.SimEntity;
import org.fog.application.Application;
import org.fog.entities.Actuator;
import org.fog.entities.FogDevice;
import org.fog.entities.Sensor;
import org.fog.placement.LocationHandler;
import org.fog.placement.ModuleMapping;
import org.fog.placement.ModulePlacement;

/** Trees and mobility: a controller holds a {@code ModulePlacement} for each application, of whatever class. */
final class Placements implements Family {
    private final List<ModulePlacement> placements = new ArrayList<>();
    private final List<FogDevice> devices;
    private final Map<Integer, Integer> indexOfId = new HashMap<>();
    private final Set<Integer> gateways = new TreeSet<>();
    private boolean mobile;
    private Migrations migrations;

    Placements(List<SimEntity> entities) {
        for (SimEntity entity : entities) {
            if (entity instanceof Sensor sensor) {
                gateways.add(sensor.getGatewayDeviceId());
            } else if (entity instanceof Actuator actuator) {
                gateways.add(actuator.getGatewayDeviceId());
            } else if (!(entity instanceof FogDevice)) {
                collect(entity);
            }
        }
        placements.sort(Comparator.comparing(placement -> placement.getApplication().getAppId()));
        List<FogDevice> all = Reporter.entities(FogDevice.class);
        List<FogDevice> listed = placements.isEmpty() ? null : placements.get(0).getFogDevices();
        devices = listed != null && listed.size() == all.size() ? listed : all;
        for (int i = 0; i < devices.size(); i++) {
            indexOfId.put(devices.get(i).getId(), i);
        }
    }

    private void collect(SimEntity controller) {
        for (Map<?, ?> map : Fields.ofType(controller, Map.class)) {
            for (Object value : map.values()) {
                if (value instanceof ModulePlacement placement && !placements.contains(placement)) {
                    placements.add(placement);
                    mobile |= !Fields.ofType(controller, LocationHandler.class).isEmpty();
                }
            }
        }
    }

    @Override
    public String name() {
        return mobile ? "mobility" : "tree";
    }

    @Override
    public List<FogDevice> devices() {
        return devices;
    }

    @Override
    public List<Application> applications() {
        return placements.stream().map(ModulePlacement::getApplication).toList();
    }

    @Override
    public List<String> placements() {
        return placements.stream().map(placement -> placement.getClass().getSimpleName()).toList();
    }

    @Override
    public Map<String, List<String>> pinned(int application) {
        ModulePlacement placement = placements.get(application);
        List<String> own = placement.getApplication().getModuleNames(); // applications may share a mapping
        Map<String, List<String>> pinned = new HashMap<>();
        for (ModuleMapping mapping : Fields.ofType(placement, ModuleMapping.class)) {
            mapping.getModuleMapping().forEach(
                    (device, modules) -> pinned.put(device, modules.stream().filter(own::contains).toList()));
        }
        pinned.values().removeIf(List::isEmpty);
        return pinned;
    }

    @Override
    public List<?> layout() {
        List<List<Object>> rows = new ArrayList<>();
        List<Application> applications = applications();
        for (int i = 0; i < applications.size(); i++) {
            for (int gateway : gateways) {
                for (String module : applications.get(i).getModuleNames()) {
                    Integer device = lowest(gateway, applications.get(i), module);
                    if (device != null) {
                        rows.add(List.of(i, indexOfId.get(gateway), module, device));
                    }
                }
            }
        }
        return rows;
    }

    /** The first device with the module on the way up from a gateway, which is where its tuples stop. */
    private Integer lowest(int gateway, Application application, String module) {
        Integer at = indexOfId.get(gateway);
        while (at != null) {
            List<String> modules = devices.get(at).getPlacedAppModulesPerApplication(application.getAppId());
            if (modules != null && modules.contains(module)) {
                return at;
            }
            at = indexOfId.get(devices.get(at).getParentId());
        }
        return null;
    }

    @Override
    public void takeOver(List<?> plans) {
        System.out.println("fogbridge: the modules created above are removed, and the policy's take their place.");
        for (FogDevice device : devices) {
            List<Vm> created = device.getHost().getVmList();
            List.copyOf(created).forEach(device.getHost()::vmDestroy);
        }
        for (int i = 0; i < placements.size(); i++) {
            ModulePlacement own = placements.get(i);
            Unplaced planned = new Unplaced(devices, own.getApplication(), null);
            planned.follow((List<?>) plans.get(i));
            own.setDeviceToModuleMap(planned.getDeviceToModuleMap());
            own.setModuleToDeviceMap(planned.getModuleToDeviceMap());
            own.setModuleInstanceCountMap(planned.getModuleInstanceCountMap());
            own.setModulesOnPath(Migrations.nothingToMove(devices));
        }
        migrations = new Migrations(devices, indexOfId, placements);
    }

    @Override
    public void moved(Takeover entity) {
        migrations.follow(entity);
    }
}
