package fogbridge.ifogsim;

import org.cloudbus.cloudsim.ResCloudlet;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.scheduler.TupleScheduler;
import org.fog.utils.FogEvents;

/** iFogSim's device and scheduler as they are, late finishes and lost tuples included. This class only watches. */
final class StockNode extends Node {
    private int landed; // and not yet returned

    StockNode(Simulation simulation, int index) throws Exception {
        super(simulation, index, new Watched());
    }

    /** Its events take effect as CloudSim delivers them. */
    @Override
    void receive(SimEvent event) {
        changed();
        if (event.getTag() == FogEvents.TUPLE_ARRIVAL) {
            ((Request) event.getData()).land();
            landed++;
        } else if (event.getTag() == CloudSimTags.CLOUDLET_RETURN) {
            ((Request) event.getData()).moveOn(CloudSim.clock());
            landed--;
        }
        dispatch(event);
    }

    @Override
    double cancel(Request request, double time) {
        throw new UnsupportedOperationException("the stock device drops nothing");
    }

    @Override
    double busyCores() {
        return lastUtilization;
    }

    /** With a lost tuple, its meter may run on past the end. What it has billed stands. */
    @Override
    double unbilled(double end) {
        return Math.max(super.unbilled(end), 0);
    }

    @Override
    int running() {
        return load().running() - landed + scheduler().runningCloudlets();
    }

    @Override
    double backlog() {
        return load().coming() + ((Watched) scheduler()).remainingLength();
    }

    private static final class Watched extends TupleScheduler {
        Watched() {
            super(0, 1); // it ignores both
        }

        double remainingLength() {
            double length = 0;
            for (ResCloudlet running : getCloudletExecList()) {
                length += running.getRemainingCloudletLength();
            }
            return length;
        }
    }
}
