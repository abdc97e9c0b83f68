package fogbridge.ifogsim;

import java.util.PriorityQueue;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.SimEntity;

/**
 * Puts simultaneous events in the model's order: by time, then kind, then the request's turn. Times are
 * compared in whole ticks, so that rounding decides no tie: 0.1 + 0.2 is the same time as 0.3.
 *
 * <p>CloudSim delivers them by entity and by when they were sent. So an entity holds each event here, and it takes
 * effect once CloudSim has none left that could come before it. Unless events coincide, that is at once.
 */
final class EventOrder {
    /** Its twin is in scenarios/simulation/events.py. */
    private static final double TICKS_A_SECOND = 1e10;
    private final PriorityQueue<Held> held = new PriorityQueue<>();
    private double now;

    /** What happens first at one time: work ends, tuples land, deadlines pass, and then the policy has its turn. */
    enum Kind { END, LANDING, DEADLINE, POLICY }

    private record Held(double time, Kind kind, int turn, Runnable effect) implements Comparable<Held> {
        @Override
        public int compareTo(Held other) {
            if (tick() != other.tick()) {
                return time < other.time ? -1 : 1;
            }
            if (kind != other.kind) {
                return kind.compareTo(other.kind);
            }
            return turn != other.turn ? Integer.compare(turn, other.turn) : Double.compare(time, other.time);
        }

        private double tick() {
            return Math.rint(time * TICKS_A_SECOND);
        }

        /** No event of the same tick is later than this. */
        double endOfTick() {
            return Math.nextUp(time + 1 / TICKS_A_SECOND);
        }
    }

    /** Sends a CloudSim event for a time rather than after a delay. Rounding never makes it late. */
    static void sendAt(SimEntity from, SimEntity to, double time, int tag, Object data) {
        double clock = CloudSim.clock();
        double delay = Math.max(time - clock, 0);
        from.schedule(to.getId(), delay > 0 && clock + delay > time ? Math.nextDown(delay) : delay, tag, data);
    }

    /** Holds an event that was sent for this time, or for up to an instant before it. */
    void hold(double time, Kind kind, int turn, Runnable effect) {
        held.add(new Held(time, kind, turn, effect));
    }

    /** Every entity calls this after every event. */
    void release() {
        while (!held.isEmpty() && !EventLoop.hasEventBy(held.element().endOfTick())) {
            Held event = held.remove();
            now = event.time;
            event.effect.run();
        }
    }

    /** The time of the event that is taking effect. CloudSim's clock, which cannot go back, is within an instant. */
    double now() {
        return now;
    }
}
