package fogbridge.ifogsim;

import static java.util.Map.entry;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.cloudbus.cloudsim.Vm;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.power.PowerHost;
import org.fog.application.AppEdge;
import org.fog.application.AppLoop;
import org.fog.application.AppModule;
import org.fog.application.Application;
import org.fog.entities.Actuator;
import org.fog.entities.FogDevice;
import org.fog.entities.Sensor;
import org.fog.entities.Tuple;

/** A user's application and its devices, as the JSON that bridge/programs/description.py reads. */
final class Description {
    private Description() { }

    /** With {@code vacant}, the devices are described as they would be with no module on them. */
    static Map<String, Object> of(List<FogDevice> devices, List<Sensor> sensors, List<Actuator> actuators,
            Application application, Map<String, List<String>> pinned, boolean vacant) {
        // A device is named by its place in the list, or by -1 if it is not there.
        List<Integer> ids = devices.stream().map(FogDevice::getId).toList();
        String name = application.getAppId();
        return Map.of(
                "name", name,
                "devices", devices.stream().map(device -> device(device, ids, vacant)).toList(),
                "modules", application.getModules().stream().map(Description::module).toList(),
                "edges", application.getEdges().stream().map(Description::edge).toList(),
                "mappings", application.getModules().stream().flatMap(Description::mappings).toList(),
                "sensors", sensors.stream().filter(sensor -> name.equals(sensor.getAppId())).map(sensor -> Map.of(
                        "kind", sensor.getTupleType(),
                        "device", ids.indexOf(sensor.getGatewayDeviceId()),
                        "latency", sensor.getLatency(),
                        "rate", 1 / sensor.getTransmitDistribution().getMeanInterTransmitTime())).toList(),
                "actuators", actuators.stream().filter(each -> name.equals(each.getAppId())).map(each -> Map.of(
                        "kind", each.getActuatorType(),
                        "latency", each.getLatency(),
                        "device", ids.indexOf(each.getGatewayDeviceId()))).toList(),
                "loops", application.getLoops().stream().map(AppLoop::getModules).toList(),
                "step", CloudSim.getMinTimeBetweenEvents(),
                "pinned", pinned);
    }

    private static Map<String, Object> device(FogDevice device, List<Integer> ids, boolean vacant) {
        PowerHost host = device.getHost();
        List<Vm> gone = vacant ? host.getVmList() : List.of();
        return Map.ofEntries(
                entry("name", device.getName()),
                entry("parent", ids.indexOf(device.getParentId())),
                entry("mips", host.getTotalMips()),
                entry("ram", host.getRam()),
                entry("free", List.of(
                        host.getRamProvisioner().getAvailableRam() + gone.stream().mapToLong(Vm::getRam).sum(),
                        host.getBwProvisioner().getAvailableBw() + gone.stream().mapToLong(Vm::getBw).sum(),
                        host.getStorage() + gone.stream().mapToLong(Vm::getSize).sum())),
                entry("uplink_latency", device.getUplinkLatency()),
                entry("uplink_bandwidth", device.getUplinkBandwidth()),
                entry("downlink_bandwidth", device.getDownlinkBandwidth()),
                entry("rate_per_mips", device.getRatePerMips()),
                entry("idle_power", host.getPowerModel().getPower(0)),
                entry("busy_power", host.getPowerModel().getPower(1)));
    }

    private static Map<String, Object> module(AppModule module) {
        return Map.of("name", module.getName(), "mips", module.getMips(),
                "needs", List.of(module.getRam(), module.getBw(), module.getSize()));
    }

    private static Map<String, Object> edge(AppEdge edge) {
        return Map.of(
                "source", edge.getSource(),
                "destination", edge.getDestination(),
                "tuple_type", edge.getTupleType(),
                // iFogSim sends a sensor's tuples up, and an actuator's down, whatever the edge says.
                "up", edge.getEdgeType() == AppEdge.SENSOR
                        || edge.getEdgeType() != AppEdge.ACTUATOR && edge.getDirection() == Tuple.UP,
                "length", edge.getTupleCpuLength(),
                "size", edge.getTupleNwLength(),
                "rate", edge.isPeriodic() ? 1 / edge.getPeriodicity() : 0);
    }

    private static Stream<Map<String, Object>> mappings(AppModule module) {
        return module.getSelectivityMap().entrySet().stream().map(mapping -> Map.of(
                "module", module.getName(),
                "takes", mapping.getKey().getFirst(),
                "gives", mapping.getKey().getSecond(),
                "selectivity", mapping.getValue().getMeanRate()));
    }
}
