package fogbridge.ifogsim;

import fogbridge.client.Scenario.Nodes;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.SimEvent;

/**
 * A fog device whose times and energy are those of its queue in theory.
 *
 * <p>The stock device looks for finished tuples at guessed times, takes the processor from a module that still
 * has work, and applies a new share to time that has passed. This one settles the past before anything
 * changes, and wakes exactly when the next tuple ends.
 */
final class CorrectedNode extends Node {
    private double alarm = Double.POSITIVE_INFINITY;

    CorrectedNode(Simulation simulation, int index) throws Exception {
        super(simulation, index, scheduler(simulation.scenario().nodes(), index));
    }

    private static ExactScheduler scheduler(Nodes nodes, int index) {
        double mips = nodes.mips()[index];
        double cores = nodes.cores()[index];
        return nodes.queue()[index] == 0 ? new SharingScheduler(mips, cores) : new FifoScheduler(mips, cores);
    }

    @Override
    ExactScheduler scheduler() {
        return (ExactScheduler) super.scheduler();
    }

    @Override
    protected void processTupleArrival(SimEvent event) {
        Request request = (Request) event.getData();
        scheduler().workUntil(settle(now()));
        request.land();
        scheduler().submit(request);
        setAlarm();
    }

    /** An alarm rings. If the finish that it was set for has been put off or dropped, it is just set again. */
    @Override
    protected void updateCloudletProcessing() {
        if (alarm <= now()) {
            alarm = Double.POSITIVE_INFINITY;
        }
        if (scheduler().nextFinish() <= now()) {
            double time = settle(now());
            scheduler().workUntil(time);
            scheduler().finishFirst().moveOn(time);
        }
        setAlarm();
    }

    @Override
    double cancel(Request request, double time) {
        scheduler().workUntil(settle(time));
        double workLeft = scheduler().cancel(request);
        setAlarm();
        return workLeft;
    }

    @Override
    double busyCores() {
        return scheduler().busyCores();
    }

    private void setAlarm() {
        double next = scheduler().nextFinish();
        if (next < alarm) {
            alarm = next;
            EventOrder.sendAt(this, this, next, CloudSimTags.VM_DATACENTER_EVENT, next);
        }
    }
}
