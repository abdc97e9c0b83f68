package fogbridge.ifogsim;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;

/**
 * Processor sharing: each of n tuples runs at mips x min(1, cores / n).
 *
 * <p>{@code served} is the MI that a tuple present throughout would have received. A tuple ends when that
 * reaches its value at the tuple's landing plus the tuple's work.
 */
final class SharingScheduler extends ExactScheduler {
    private final TreeSet<Share> running = new TreeSet<>();
    private final Map<Integer, Share> byTurn = new HashMap<>();
    private double served;

    private record Share(double endsAt, Request request) implements Comparable<Share> {
        @Override
        public int compareTo(Share other) {
            int order = Double.compare(endsAt, other.endsAt);
            return order != 0 ? order : Integer.compare(request.turn(), other.request.turn());
        }
    }

    SharingScheduler(double mips, double cores) {
        super(mips, cores);
    }

    @Override
    void workUntil(double time) {
        served = running.isEmpty() ? 0 : served + (time - getPreviousTime()) * mips() / tuplesPerCore();
        super.workUntil(time);
    }

    @Override
    void submit(Request request) {
        Share share = new Share(served + request.work(), request);
        running.add(share);
        byTurn.put(request.turn(), share);
    }

    @Override
    double nextFinish() {
        if (running.isEmpty()) {
            return Double.POSITIVE_INFINITY;
        }
        return getPreviousTime() + Math.max(running.first().endsAt - served, 0) * tuplesPerCore() / mips();
    }

    @Override
    Request finishFirst() {
        Request first = running.first().request;
        cancel(first);
        return first;
    }

    @Override
    double cancel(Request request) {
        Share share = byTurn.remove(request.turn());
        running.remove(share);
        return share.endsAt - served;
    }

    @Override
    public int runningCloudlets() {
        return running.size();
    }

    private double tuplesPerCore() {
        return Math.max(running.size() / cores(), 1);
    }
}
