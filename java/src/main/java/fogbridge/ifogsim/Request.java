package fogbridge.ifogsim;

import org.cloudbus.cloudsim.UtilizationModel;
import org.cloudbus.cloudsim.UtilizationModelFull;
import org.fog.application.AppModule;
import org.fog.entities.Tuple;

/** An admitted request, as the tuple that goes to its node's module and back. Its id is its turn. */
final class Request extends Tuple {
    private static final UtilizationModel FULL = new UtilizationModelFull();
    private final int node;
    private final double length;

    Request(int turn, double length, int node, AppModule module) {
        super(module.getAppId(), turn, Tuple.UP, Math.round(length), 1, 1, 1, FULL, FULL, FULL);
        this.node = node;
        this.length = length;
        setUserId(module.getUserId());
        setTupleType("request");
        setSrcModuleName("gateway");
        setDestModuleName(module.getName());
    }

    int node() {
        return node;
    }

    /** In MI. A tuple's own length is a whole number, and at least 1. */
    double length() {
        return length;
    }
}
