package fogbridge.ifogsim;

import fogbridge.client.Changes;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Queue;

/** What a policy is shown of the stations. Each look is kept until the decision that it was taken for. */
final class View {
    private final Station[] stations;
    private final BitSet changed = new BitSet();
    private final Changes changes;
    private final Queue<String> looks = new ArrayDeque<>();

    View(Station[] stations) {
        this.stations = stations;
        changes = new Changes(stations.length);
    }

    void mark(int station) {
        changed.set(station);
    }

    /** Records the stations that have changed since the last look. */
    void look() {
        for (int i = changed.nextSetBit(0); i >= 0; i = changed.nextSetBit(i + 1)) {
            stations[i].describe(changes);
        }
        changed.clear();
        looks.add(changes.take());
    }

    /** The oldest look that has not been shown. */
    String show() {
        return looks.remove();
    }

    /** One station as it is now. */
    String showNow(int station) {
        stations[station].describe(changes);
        return changes.take();
    }
}
