package fogbridge.ifogsim;

import java.util.List;
import org.fog.application.Application;
import org.fog.entities.Actuator;
import org.fog.entities.FogDevice;
import org.fog.entities.Sensor;
import org.fog.placement.ModuleMapping;
import org.json.simple.JSONValue;

/**
 * A drop-in for {@code ModulePlacementEdgewards} that asks {@code fogbridge application} where each module goes.
 *
 * <p>When the simulation ends, its loop delays, energy and network use are sent there too.
 */
public final class ModulePlacementPython extends Unplaced {
    /** Waits for the gateway if need be. The modules in {@code moduleMapping} stay where it puts them. */
    public ModulePlacementPython(List<FogDevice> fogDevices, List<Sensor> sensors, List<Actuator> actuators,
            Application application, ModuleMapping moduleMapping) {
        super(fogDevices, application, moduleMapping);
        if (!Launcher.isInUse()) { // otherwise it is taken over when the simulation starts, as any placement is
            String question = JSONValue.toJSONString(Description.of(
                    fogDevices, sensors, actuators, application, moduleMapping.getModuleMapping(), false));
            follow((List<?>) JSONValue.parse(Reporter.watch(application).placeModules(question)));
        }
    }
}
