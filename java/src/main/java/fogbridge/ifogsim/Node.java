package fogbridge.ifogsim;

import fogbridge.client.Changes;
import fogbridge.client.Scenario.Nodes;
import java.util.HashMap;
import org.fog.application.AppModule;
import org.fog.application.Application;
import org.fog.scheduler.TupleScheduler;
import org.fog.utils.FogEvents;

/** A fog device with one module, which runs every request placed on it. */
abstract class Node extends Station {
    static final String APPLICATION = "requests";
    static final String MODULE = "service";
    private final AppModule module;
    private final boolean hidesSlowdown;

    Node(Simulation simulation, int index, TupleScheduler scheduler) throws Exception {
        super(simulation, index, rating(simulation.scenario().nodes(), index));
        hidesSlowdown = simulation.scenario().settings().hidesSlowdown();
        // The device is its module's user, so that finished tuples are returned to it.
        module = new AppModule(index, MODULE, APPLICATION, getId(), getHost().getTotalMips(), 1, 1, 1, "Xen",
                scheduler, new HashMap<>());
    }

    private static Rating rating(Nodes nodes, int index) {
        return new Rating(
                nodes.mips()[index], nodes.cores()[index], nodes.idlePower()[index], nodes.busyPower()[index]);
    }

    /** Sends itself what iFogSim's controller would: the application, and then its module. */
    @Override
    public final void startEntity() {
        Application application = Application.createApplication(APPLICATION, getId());
        application.getModules().add(module);
        sendNow(getId(), FogEvents.APP_SUBMIT, application);
        sendNow(getId(), FogEvents.LAUNCH_MODULE, module);
    }

    @Override
    final void describe(Changes changes) {
        if (hidesSlowdown) { // how fast the work drains would give it away
            changes.add(index(), running(), load().lengths(), load().comingLengths(), 0, 0);
        } else {
            changes.add(index(), running(), backlog(), load().coming(), busyCores(), scheduler().getPreviousTime());
        }
    }

    TupleScheduler scheduler() {
        return (TupleScheduler) module.getCloudletScheduler();
    }

    /** Requests placed here whose work is not done, those on their way included. */
    int running() {
        return load().running();
    }

    /** The MI that they had left when the scheduler last looked. */
    double backlog() {
        return load().backlog();
    }
}
