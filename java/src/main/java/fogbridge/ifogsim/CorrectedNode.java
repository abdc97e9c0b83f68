package fogbridge.ifogsim;

import fogbridge.client.Scenario;
import java.util.BitSet;
import org.cloudbus.cloudsim.Cloudlet;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.SimEvent;

/**
 * A fog device whose times and energy are those of processor sharing.
 *
 * <p>The stock device looks for finished tuples at guessed times, takes the processor from a module that still
 * has work, and applies a new share to time that has passed. This one settles the past before anything
 * changes, and wakes exactly when the next tuple ends.
 */
final class CorrectedNode extends Node {
    private final SharingScheduler scheduler;
    private double backlog;
    private double alarm = Double.POSITIVE_INFINITY;

    CorrectedNode(Scenario scenario, int index, BitSet changed, int owner) throws Exception {
        super(scenario, index, changed, owner, new SharingScheduler(scenario.mips()[index]));
        scheduler = (SharingScheduler) module().getCloudletScheduler();
    }

    @Override
    void expect(Request request) {
        super.expect(request);
        backlog += request.length();
    }

    @Override
    double backlog() {
        return backlog;
    }

    @Override
    protected void processTupleArrival(SimEvent event) {
        finishDueTuples();
        workUntil(Math.max(CloudSim.clock(), scheduler.getPreviousTime()));
        scheduler.cloudletSubmit((Cloudlet) event.getData());
        lastUtilization = 1;
        setAlarm();
    }

    /** An alarm rings. If arrivals have put off the finish that it was set for, it is just set again. */
    @Override
    protected void updateCloudletProcessing() {
        if (alarm <= CloudSim.clock()) {
            alarm = Double.POSITIVE_INFINITY;
        }
        finishDueTuples();
        if (running() == 0) {
            backlog = 0;
        }
        setAlarm();
    }

    @Override
    protected void checkCloudletCompletion() {
        while (scheduler.isFinishedCloudlets()) {
            Cloudlet tuple = scheduler.getNextFinishedCloudlet();
            sendNow(tuple.getUserId(), CloudSimTags.CLOUDLET_RETURN, tuple);
        }
    }

    private void finishDueTuples() {
        while (scheduler.nextFinish() <= CloudSim.clock()) {
            workUntil(scheduler.nextFinish());
        }
        checkCloudletCompletion();
    }

    private void workUntil(double time) {
        double elapsed = time - lastUtilizationUpdateTime;
        backlog -= elapsed * lastUtilization * scheduler.mips();
        energyConsumption += elapsed * getHost().getPowerModel().getPower(lastUtilization);
        totalCost += elapsed * lastUtilization * getHost().getTotalMips();
        scheduler.updateVmProcessing(time, scheduler.getCurrentMipsShare());
        lastUtilization = scheduler.runningCloudlets() > 0 ? 1 : 0;
        lastUtilizationUpdateTime = time;
    }

    private void setAlarm() {
        double next = scheduler.nextFinish();
        if (next < alarm) {
            double delay = next - CloudSim.clock();
            alarm = CloudSim.clock() + delay; // as the queue will round it
            send(getId(), delay, CloudSimTags.VM_DATACENTER_EVENT);
        }
    }
}
