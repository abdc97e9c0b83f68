package fogbridge.ifogsim;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Queue;
import java.util.TreeSet;

/** Tuples start in order of landing, and each keeps a core to its end. */
final class FifoScheduler extends ExactScheduler {
    private static final Comparator<Request> BY_END =
            Comparator.comparingDouble(Request::due).thenComparingInt(Request::turn);
    private final TreeSet<Request> running = new TreeSet<>(BY_END);
    private final Queue<Request> waiting = new ArrayDeque<>();

    FifoScheduler(double mips, double cores) {
        super(mips, cores);
    }

    @Override
    void submit(Request request) {
        waiting.add(request);
        fillCores();
    }

    @Override
    double nextFinish() {
        return running.isEmpty() ? Double.POSITIVE_INFINITY : running.first().due();
    }

    @Override
    Request finishFirst() {
        Request first = running.pollFirst();
        fillCores();
        return first;
    }

    @Override
    double cancel(Request request) {
        if (!running.remove(request)) {
            return request.work(); // it stays in the queue, to be passed over
        }
        fillCores();
        return request.workLeft(getPreviousTime(), mips());
    }

    @Override
    public int runningCloudlets() {
        return running.size();
    }

    private void fillCores() {
        while (!waiting.isEmpty() && running.size() < cores()) {
            Request next = waiting.remove();
            if (!next.ended()) {
                next.begin(getPreviousTime(), mips());
                running.add(next);
            }
        }
    }
}
