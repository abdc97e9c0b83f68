package fogbridge.ifogsim;

import fogbridge.client.Scenario;
import java.util.BitSet;
import org.cloudbus.cloudsim.ResCloudlet;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.scheduler.TupleScheduler;

/** iFogSim's device and scheduler as they are, late finishes and lost tuples included. */
final class StockNode extends Node {
    private long lengthOnTheWay;

    StockNode(Scenario scenario, int index, BitSet changed, int owner) throws Exception {
        super(scenario, index, changed, owner, new Watched());
    }

    @Override
    void expect(Request request) {
        super.expect(request);
        lengthOnTheWay += request.getCloudletLength();
    }

    @Override
    protected void processTupleArrival(SimEvent event) {
        lengthOnTheWay -= ((Request) event.getData()).getCloudletLength();
        super.processTupleArrival(event);
    }

    @Override
    double backlog() {
        return lengthOnTheWay + ((Watched) module().getCloudletScheduler()).remainingLength();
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
