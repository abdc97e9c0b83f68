package fogbridge.ifogsim;

import fogbridge.client.BridgeException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.fog.application.Application;
import org.fog.entities.FogDevice;
import org.fog.placement.ModuleMapping;
import org.fog.placement.ModulePlacement;

/** A placement that has no modules until it is given a plan of Python's. */
public class Unplaced extends ModulePlacement {
    /** The modules that the program fixes. */
    protected final ModuleMapping moduleMapping;

    protected Unplaced(List<FogDevice> fogDevices, Application application, ModuleMapping moduleMapping) {
        this.moduleMapping = moduleMapping;
        setFogDevices(fogDevices);
        setApplication(application);
        setModuleToDeviceMap(new HashMap<>());
        setDeviceToModuleMap(new HashMap<>());
        setModuleInstanceCountMap(new HashMap<>());
    }

    @Override
    protected void mapModules() { }

    /** Creates the modules that {@code plan} lists for each of the devices. */
    final void follow(List<?> plan) {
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
