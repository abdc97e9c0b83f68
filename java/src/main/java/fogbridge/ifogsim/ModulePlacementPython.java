package fogbridge.ifogsim;

import fogbridge.client.BridgeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.fog.application.Application;
import org.fog.entities.Actuator;
import org.fog.entities.FogDevice;
import org.fog.entities.Sensor;
import org.fog.placement.ModuleMapping;
import org.fog.placement.ModulePlacement;
import org.json.simple.JSONValue;

/**
 * A drop-in for {@code ModulePlacementEdgewards} that asks {@code fogbridge application} where each module goes.
 *
 * <p>When the simulation ends, its loop delays, energy and network use are sent there too.
 */
public final class ModulePlacementPython extends ModulePlacement {
    private final List<Sensor> sensors;
    private final List<Actuator> actuators;
    private final ModuleMapping moduleMapping;

    /** Waits for the gateway if need be. The modules in {@code moduleMapping} stay where it puts them. */
    public ModulePlacementPython(List<FogDevice> fogDevices, List<Sensor> sensors, List<Actuator> actuators,
            Application application, ModuleMapping moduleMapping) {
        this.sensors = sensors;
        this.actuators = actuators;
        this.moduleMapping = moduleMapping;
        setFogDevices(fogDevices);
        setApplication(application);
        setModuleToDeviceMap(new HashMap<>());
        setDeviceToModuleMap(new HashMap<>());
        setModuleInstanceCountMap(new HashMap<>());
        mapModules();
    }

    @Override
    protected void mapModules() {
        String question = JSONValue.toJSONString(
                Description.of(getFogDevices(), sensors, actuators, getApplication(), moduleMapping));
        List<?> plan = (List<?>) JSONValue.parse(Reporter.watch(getApplication()).placeModules(question));
        // The order of creation moves iFogSim's results. This is Edgewards': devices as a HashMap lists them.
        Map<Integer, List<?>> modulesByDevice = new HashMap<>();
        for (int i = 0; i < plan.size(); i++) {
            modulesByDevice.put(getFogDevices().get(i).getId(), (List<?>) plan.get(i));
        }
        modulesByDevice.forEach((id, modules) -> {
            getModuleInstanceCountMap().put(id, new HashMap<>());
            modules.forEach(module -> create((String) module, getFogDeviceById(id)));
        });
    }

    private void create(String module, FogDevice device) {
        if (!createModuleInstanceOnDevice(getApplication().getModuleByName(module), device)) {
            throw new BridgeException("iFogSim could not create " + module + " on " + device.getName());
        }
        getModuleInstanceCountMap().get(device.getId()).put(module, 1);
    }
}
