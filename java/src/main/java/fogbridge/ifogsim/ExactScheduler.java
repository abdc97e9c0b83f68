package fogbridge.ifogsim;

import org.fog.scheduler.TupleScheduler;

/** A module's scheduler without iFogSim's rounding to whole MI, or its pass over all tuples at each event. */
abstract class ExactScheduler extends TupleScheduler {
    private final double mips;
    private final double cores;

    ExactScheduler(double mips, double cores) {
        super(mips, 1); // it ignores both
        this.mips = mips;
        this.cores = cores;
    }

    /** Works until a time that is no later than {@link #nextFinish}. The other methods act at that time. */
    void workUntil(double time) {
        setPreviousTime(time);
    }

    abstract void submit(Request request);

    /** When the next tuple ends if nothing changes; infinite if none is running. */
    abstract double nextFinish();

    /** Removes that tuple. */
    abstract Request finishFirst();

    /** Removes any tuple, and returns the MI that it had left. */
    abstract double cancel(Request request);

    final double busyCores() {
        return Math.min(runningCloudlets(), cores);
    }

    /** Of each core. */
    final double mips() {
        return mips;
    }

    final double cores() {
        return cores;
    }
}
