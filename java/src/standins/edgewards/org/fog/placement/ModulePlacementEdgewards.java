package org.fog.placement;

import fogbridge.ifogsim.Unplaced;
import java.util.List;
import org.fog.application.Application;
import org.fog.entities.Actuator;
import org.fog.entities.FogDevice;
import org.fog.entities.Sensor;

/** Stands in for iFogSim's class when that one crashes, so that a policy can still place the program. */
public class ModulePlacementEdgewards extends Unplaced {
    public ModulePlacementEdgewards(List<FogDevice> devices, List<Sensor> sensors,
            List<Actuator> actuators, Application application, ModuleMapping mapping) {
        super(devices, application, mapping);
    }
}
