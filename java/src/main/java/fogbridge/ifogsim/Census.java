package fogbridge.ifogsim;

import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.DeferredQueue;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.entities.Actuator;
import org.fog.entities.FogDevice;
import org.fog.entities.PlacementRequest;
import org.fog.entities.Tuple;
import org.fog.utils.FogEvents;

/** CloudSim's queue of events that are due, which also notes what passes. It changes nothing in a simulation. */
final class Census extends DeferredQueue {
    private final Map<Integer, Tuple> open = new HashMap<>();
    private final BitSet ended = new BitSet();
    private final Set<PlacementRequest> requests = new LinkedHashSet<>();
    private boolean moving;
    private int migrations;

    /** The way to CloudSim's protected queues. */
    private static final class Queues extends CloudSim {
        static void watch(Census census) {
            deferred.iterator().forEachRemaining(census::addEvent);
            deferred = census;
        }

        static Iterable<SimEvent> coming() {
            return future::iterator;
        }
    }

    /** Call it as the simulation starts. */
    void begin() {
        Queues.watch(this);
    }

    @Override
    public void addEvent(SimEvent event) {
        super.addEvent(event);
        int tag = event.getTag();
        if (event.getData() instanceof Tuple tuple) {
            int id = tuple.getCloudletId();
            if (tag == CloudSimTags.CLOUDLET_RETURN || CloudSim.getEntity(event.getDestination()) instanceof Actuator) {
                ended.set(id);
                open.remove(id);
            } else if (tag == FogEvents.TUPLE_ARRIVAL && !ended.get(id)) {
                open.put(id, tuple);
            }
        } else if (event.getData() instanceof PlacementRequest request) {
            requests.add(request);
        }
        moving |= tag == FogEvents.MOBILITY_MANAGEMENT;
        migrations += tag == FogEvents.MODULE_RECEIVE ? 1 : 0;
    }

    /** Whether, since this was last asked, it has fallen due that a device may change its parent. */
    boolean isMoving() {
        boolean was = moving;
        moving = false;
        return was;
    }

    Set<PlacementRequest> requests() {
        return requests;
    }

    int migrations() {
        return migrations;
    }

    /** The tuples that were neither processed nor delivered to an actuator, and are no longer anywhere. */
    long lost(Iterable<FogDevice> devices) {
        Map<Integer, Tuple> missing = new HashMap<>(open);
        for (Iterable<SimEvent> events : List.<Iterable<SimEvent>>of(this::iterator, Queues.coming())) {
            for (SimEvent event : events) {
                if (event.getData() instanceof Tuple tuple) {
                    missing.remove(tuple.getCloudletId());
                }
            }
        }
        Set<Integer> modules = new HashSet<>();
        for (FogDevice device : devices) {
            device.getNorthTupleQueue().forEach(tuple -> missing.remove(tuple.getCloudletId()));
            device.getSouthTupleQueue().forEach(pair -> missing.remove(pair.getFirst().getCloudletId()));
            device.getClusterTupleQueue().forEach(pair -> missing.remove(pair.getFirst().getCloudletId()));
            device.getHost().getVmList().forEach(module -> modules.add(module.getId()));
        }
        return missing.values().stream().filter(tuple -> !modules.contains(tuple.getVmId())).count();
    }
}
