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

    /** Delivers all events up to and including {@code time}, also those that they cause. */
    static void runUntil(double time) {
        while (future.size() > 0) {
            Iterator<SimEvent> events = future.iterator();
            SimEvent event = events.next();
            if (event.eventTime() > time) {
                return;
            }
            events.remove();
            setClock(event.eventTime());
            getEntity(event.getDestination()).processEvent(event);
        }
    }

    static void setClock(double time) {
        CLOCK.set(time);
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
