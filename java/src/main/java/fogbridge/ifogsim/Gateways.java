package fogbridge.ifogsim;

import fogbridge.client.Endings;
import fogbridge.client.Placement;
import fogbridge.client.Policy;
import fogbridge.client.Scenario;
import fogbridge.client.Scenario.Settings;
import fogbridge.ifogsim.EventOrder.Kind;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.entities.FogBroker;
import org.fog.utils.FogEvents;

/** The broker stands for all gateways: it asks the policy at each arrival, sends requests off and ends them. */
final class Gateways extends FogBroker {
    private final Simulation simulation;
    private final Scenario scenario;
    private final Settings settings;
    private final Policy policy;
    private final double[] arrival;
    private final Endings endings;
    private int looked;
    private int decided;
    private double end;

    Gateways(Simulation simulation, Policy policy) throws Exception {
        super("gateways");
        this.simulation = simulation;
        this.policy = policy;
        scenario = simulation.scenario();
        settings = scenario.settings();
        arrival = scenario.requests().arrival();
        endings = new Endings(arrival.length);
    }

    @Override
    public void startEntity() {
        scheduleNext();
    }

    @Override
    public void processEvent(SimEvent event) {
        EventOrder order = simulation.order();
        if (event.getData() instanceof Double time) { // the policy comes after all that is due within an instant
            Runnable effect = event.getTag() == FogEvents.EMIT_TUPLE ? this::decide : this::look;
            order.hold(time + settings.instant(), Kind.POLICY, 0, effect);
        } else if (event.getData() instanceof Request request && !request.ended()) {
            if (event.getTag() == FogEvents.TUPLE_ARRIVAL) {
                order.hold(request.due(), Kind.LANDING, request.turn(), () -> receive(request));
            } else { // a response that is back at the deadline, but for rounding, comes first
                double time = expiry(request) + settings.instant() / 2;
                order.hold(time, Kind.DEADLINE, request.turn(), () -> drop(request));
            }
        }
        order.release();
    }

    /** With a delay, each request's look comes that long before its decision, and after the decisions up to then. */
    private void scheduleNext() {
        if (settings.delay() > 0 && looked < arrival.length) {
            double time = arrival[looked] - settings.delay();
            if (decided == looked || arrival[decided] > time + settings.instant()) {
                EventOrder.sendAt(this, this, time, FogEvents.GET_RESOURCE_USAGE, time);
                return;
            }
        }
        if (decided < arrival.length) {
            EventOrder.sendAt(this, this, arrival[decided], FogEvents.EMIT_TUPLE, arrival[decided]);
        }
    }

    private void look() {
        simulation.view().look();
        looked++;
        scheduleNext();
    }

    private void decide() {
        int turn = decided++;
        end = Math.max(end, arrival[turn]);
        String answer = ask(turn);
        if (!answer.isEmpty()) {
            Request request = new Request(simulation, this, turn, Placement.decode(answer));
            request.setOff();
            if (settings.drops() && Double.isFinite(expiry(request))) {
                EventOrder.sendAt(this, this, expiry(request), CloudSimTags.CLOUDLET_CANCEL, request);
            }
        }
        scheduleNext();
    }

    private String ask(int turn) {
        View view = simulation.view();
        String own = "";
        if (settings.delay() == 0) {
            view.look();
        } else if (scenario.ownMachine(turn) >= 0) {
            own = view.showNow(scenario.ownMachine(turn));
        }
        return policy.decide(view.show(), own, settings.listens() ? endings.take() : "");
    }

    private void receive(Request request) {
        if (!request.ended()) {
            conclude(request, request.due(), request.due() - arrival[request.turn()], false);
        }
    }

    private void drop(Request request) {
        if (!request.ended()) {
            request.drop(expiry(request));
            conclude(request, expiry(request), scenario.requests().deadline()[request.turn()], true);
        }
    }

    private void conclude(Request request, double time, double responseTime, boolean dropped) {
        request.end();
        end = Math.max(end, time);
        endings.add(request.turn(), responseTime, dropped, request.energy(), request.deviceEnergy());
    }

    private double expiry(Request request) {
        return arrival[request.turn()] + scenario.requests().deadline()[request.turn()];
    }

    Endings endings() {
        return endings;
    }

    /** The later of the last arrival and the last ending. */
    double end() {
        return end;
    }
}
