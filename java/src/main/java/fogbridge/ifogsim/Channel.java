package fogbridge.ifogsim;

import fogbridge.client.Scenario.Links;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.entities.Tuple;
import org.fog.utils.FogEvents;

/**
 * One direction of a link, as the uplink of a fog device: tuples wait in iFogSim's own north queue.
 *
 * <p>A stock device has one parent, and sends whole units. This one sends a tuple's exact size to the next stop
 * of the tuple's own route, and can break off.
 */
final class Channel extends Station {
    private Request sending;

    Channel(Simulation simulation, int index, Links links, int link) throws Exception {
        super(simulation, index, new Rating(links.bandwidth()[link], 1, 0, links.power()[link]));
        setUplinkBandwidth(links.bandwidth()[link]);
        setUplinkLatency(links.latency()[link]);
        setParentId(getId()); // a device with no parent sends nothing up
    }

    @Override
    protected void processTupleArrival(SimEvent event) {
        Request request = (Request) event.getData();
        settle(now());
        request.land();
        sendUp(request);
    }

    /** A tuple holds the channel for size / bandwidth. */
    @Override
    protected void sendUpFreeLink(Tuple tuple) {
        setNorthLinkBusy(true);
        sending = (Request) tuple;
        sending.begin(lastUtilizationUpdateTime, getUplinkBandwidth());
        EventOrder.sendAt(this, this, sending.due(), FogEvents.UPDATE_NORTH_TUPLE_QUEUE, sending);
    }

    /** It has been sent, and lands one latency later. */
    @Override
    protected void updateNorthTupleQueue() {
        sending.moveOn(settle(now()) + getUplinkLatency());
        sendNext();
    }

    @Override
    double cancel(Request request, double time) {
        double settled = settle(time);
        if (request != sending) {
            return request.work(); // it stays in the queue, to be passed over
        }
        sendNext();
        return request.workLeft(settled, getUplinkBandwidth());
    }

    @Override
    double busyCores() {
        return isNorthLinkBusy() ? 1 : 0;
    }

    private void sendNext() {
        while (getNorthTupleQueue().peek() instanceof Request first && first.ended()) {
            getNorthTupleQueue().remove();
        }
        super.updateNorthTupleQueue();
    }
}
