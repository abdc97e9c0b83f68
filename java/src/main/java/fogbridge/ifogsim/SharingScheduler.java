package fogbridge.ifogsim;

import java.util.ArrayDeque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.cloudbus.cloudsim.Cloudlet;
import org.fog.scheduler.TupleScheduler;

/**
 * iFogSim's time-shared scheduler, without its rounding to whole MI and its pass over all tuples at each event.
 *
 * <p>{@code served} is the MI that a tuple present throughout would have received. A tuple ends when that
 * reaches its value at the tuple's arrival plus the tuple's length.
 */
final class SharingScheduler extends TupleScheduler {
    private final PriorityQueue<Share> running = new PriorityQueue<>();
    private final Queue<Cloudlet> finished = new ArrayDeque<>();
    private double served;

    private record Share(double endsAt, Cloudlet tuple) implements Comparable<Share> {
        @Override
        public int compareTo(Share other) {
            return Double.compare(endsAt, other.endsAt);
        }
    }

    SharingScheduler(double mips) {
        super(mips, 1);
        setCurrentMipsShare(List.of(mips));
    }

    /** Works until {@code time}, which is no later than {@link #nextFinish}, and returns that anew. */
    @Override
    public double updateVmProcessing(double time, List<Double> mipsShare) {
        if (!running.isEmpty()) {
            boolean finishes = nextFinish() <= time;
            served += (time - getPreviousTime()) * mips() / running.size();
            if (finishes) {
                finished.add(running.remove().tuple);
            }
        }
        if (running.isEmpty()) {
            served = 0;
        }
        setPreviousTime(time);
        return nextFinish();
    }

    /** When the next tuple ends if no other arrives; infinite if none is running. */
    double nextFinish() {
        if (running.isEmpty()) {
            return Double.POSITIVE_INFINITY;
        }
        return getPreviousTime() + Math.max(running.element().endsAt - served, 0) * running.size() / mips();
    }

    double mips() {
        return getCurrentMipsShare().get(0);
    }

    @Override
    public double cloudletSubmit(Cloudlet tuple, double fileTransferTime) {
        running.add(new Share(served + ((Request) tuple).length(), tuple));
        return nextFinish();
    }

    @Override
    public int runningCloudlets() {
        return running.size();
    }

    @Override
    public boolean isFinishedCloudlets() {
        return !finished.isEmpty();
    }

    @Override
    public Cloudlet getNextFinishedCloudlet() {
        return finished.poll();
    }
}
