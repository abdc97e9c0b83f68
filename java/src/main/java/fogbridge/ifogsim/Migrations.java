package fogbridge.ifogsim;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.cloudbus.cloudsim.core.CloudSim;
import org.fog.application.AppModule;
import org.fog.application.Application;
import org.fog.entities.FogDevice;
import org.fog.placement.ModulePlacement;
import org.fog.utils.FogEvents;
import org.json.simple.JSONObject;

/** Asks the policy again at each handover, and moves modules with the events that iFogSim's controllers use. */
final class Migrations {
    private final List<FogDevice> devices;
    private final Map<Integer, Integer> indexOfId;
    private final Map<Instance, AppModule> running = new HashMap<>();
    private final Map<Instance, AppModule> wanted = new HashMap<>();
    private final List<Application> applications = new ArrayList<>();
    private List<Integer> parents;

    private record Instance(Application application, String module, int device) { }

    Migrations(List<FogDevice> devices, Map<Integer, Integer> indexOfId, List<ModulePlacement> placements) {
        this.devices = devices;
        this.indexOfId = indexOfId;
        for (ModulePlacement placement : placements) {
            applications.add(placement.getApplication());
            placement.getDeviceToModuleMap().forEach((id, modules) -> modules.forEach(
                    module -> running.put(new Instance(placement.getApplication(), module.getName(), id), module)));
        }
        wanted.putAll(running);
        parents = parents();
    }

    /** For {@code getModulesOnPath}: with it, a controller only gives a device its new parent. */
    static Map<Integer, Map<Integer, List<String>>> nothingToMove(List<FogDevice> devices) {
        Map<Integer, List<String>> none = new HashMap<>() {
            @Override
            public List<String> get(Object parent) {
                return new ArrayList<>();
            }
        };
        Map<Integer, Map<Integer, List<String>>> byDevice = new HashMap<>();
        devices.forEach(device -> byDevice.put(device.getId(), none));
        return byDevice;
    }

    /** Python answers with a list of the moves in bridge/programs/mobility.py. */
    void follow(Takeover entity) {
        if (parents.equals(parents())) {
            return;
        }
        parents = parents();
        for (Object each : (List<?>) Launcher.ask("handover", Map.of("time", CloudSim.clock(), "parents", parents))) {
            Map<?, ?> move = (Map<?, ?>) each;
            Instance from = instance(move, "start");
            Instance to = instance(move, "end");
            AppModule moving = null; // as under iFogSim's controllers, it takes the tuples that it is working on
            if (move.get("leaves") instanceof Number delay && wanted.containsKey(from)) {
                moving = wanted.remove(from);
                settleAfter(entity, from, delay.doubleValue());
            }
            if (move.get("arrives") instanceof Number delay && !wanted.containsKey(to)) {
                wanted.put(to, running.getOrDefault(to,
                        moving != null ? moving : new AppModule(to.application.getModuleByName(to.module))));
                settleAfter(entity, to, delay.doubleValue());
            }
        }
    }

    private Instance instance(Map<?, ?> move, String side) {
        return new Instance(applications.get(((Number) move.get("application")).intValue()),
                (String) move.get("module"), devices.get(((Number) move.get(side)).intValue()).getId());
    }

    private void settleAfter(Takeover entity, Instance instance, double delay) {
        entity.later(Math.max(delay, CloudSim.getMinTimeBetweenEvents()), () -> settle(entity, instance, delay));
    }

    /** A later handover may have called the change off. */
    private void settle(Takeover entity, Instance instance, double delay) {
        Application application = instance.application;
        if (wanted.containsKey(instance) && !running.containsKey(instance)) {
            AppModule module = wanted.get(instance);
            running.put(instance, module);
            entity.scheduleNow(instance.device, FogEvents.MODULE_RECEIVE, message(application, module, delay));
        } else if (!wanted.containsKey(instance) && running.containsKey(instance)) {
            AppModule module = running.remove(instance);
            FogDevice device = (FogDevice) CloudSim.getEntity(instance.device);
            entity.scheduleNow(instance.device, FogEvents.MODULE_SEND, message(application, module, delay));
            // A device lists a module from the start twice, and goes on claiming the tuples of one that has left.
            if (Collections.frequency(device.getHost().getVmList(), module) > 1) {
                entity.scheduleNow(instance.device, FogEvents.RELEASE_MODULE, module);
            }
            List<String> claimed = device.getPlacedAppModulesPerApplication(application.getAppId());
            if (claimed != null) {
                claimed.remove(instance.module);
            }
        }
    }

    private static JSONObject message(Application application, AppModule module, double delay) {
        return new JSONObject(Map.of("application", application, "module", module, "delay", delay));
    }

    private List<Integer> parents() {
        return devices.stream().map(device -> indexOfId.getOrDefault(device.getParentId(), -1)).toList();
    }
}
