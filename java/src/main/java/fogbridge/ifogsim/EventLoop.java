package fogbridge.ifogsim;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Iterator;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.SimEvent;

/**
 * Delivers the events of CloudSim's queue, in its order, straight to their entities.
 *
 * <p>CloudSim's own loop polls every entity at every tick, and is quadratic in simultaneous events.
 */
final class EventLoop extends CloudSim {
    private static final VarHandle CLOCK = privateClock();

    private EventLoop() { }

    /** In place of {@link CloudSim#startSimulation}. */
    static void deliverAll() {
        runStart();
        while (future.size() > 0) {
            Iterator<SimEvent> events = future.iterator();
            SimEvent event = events.next();
            events.remove();
            CLOCK.set(event.eventTime());
            getEntity(event.getDestination()).processEvent(event);
        }
        finishSimulation();
    }

    /** Leaves nothing in CloudSim's statics of a run that either loop broke off. */
    static void abandon() {
        if (future != null) {
            abruptallyTerminate();
            finishSimulation();
        }
    }

    /** Whether, under either loop, an event has yet to be delivered now or by this time. */
    static boolean hasEventBy(double time) {
        return deferred.size() > 0
                || future.size() > 0 && future.iterator().next().eventTime() <= Math.max(time, clock());
    }

    private static VarHandle privateClock() {
        try {
            return MethodHandles.privateLookupIn(CloudSim.class, MethodHandles.lookup())
                    .findStaticVarHandle(CloudSim.class, "clock", double.class);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this iFogSim is not built on CloudSim 3", e);
        }
    }
}
