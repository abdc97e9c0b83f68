package fogbridge.ifogsim;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.cloudbus.cloudsim.core.CloudSim;
import org.cloudbus.cloudsim.core.CloudSimTags;
import org.cloudbus.cloudsim.core.SimEntity;
import org.cloudbus.cloudsim.core.SimEvent;
import org.fog.entities.Actuator;
import org.fog.entities.Sensor;
import org.fog.placement.MicroservicesController;

/**
 * The first entity of a launched program's simulation. It starts before the controllers do, so it can show Python
 * what the program has built, and replace the program's placement with the policy's.
 */
public class Takeover extends Reporter {
    private final Set<List<?>> layouts = new LinkedHashSet<>();
    private final int users;
    private int finished;
    private Family family;
    private boolean taken;

    protected Takeover(String name, int users) {
        super(name, Launcher.python());
        this.users = users;
    }

    @Override
    public void startEntity() {
        List<MicroservicesController> orchestrated = entities(MicroservicesController.class);
        family = orchestrated.isEmpty() ? new Placements(entities(SimEntity.class))
                : new Microservices(orchestrated, census.requests());
        applications.addAll(family.applications());
        List<Object> described = new ArrayList<>();
        for (int i = 0; i < applications.size(); i++) {
            described.add(Description.of(family.devices(), entities(Sensor.class), entities(Actuator.class),
                    applications.get(i), family.pinned(i), true));
        }
        Object plans = Launcher.ask("begin", Map.of(
                "family", family.name(), "applications", described, "placements", family.placements()));
        taken = plans != null;
        if (taken) {
            family.takeOver((List<?>) plans);
        }
        super.startEntity();
    }

    /** CloudSim calls this at every tick, before any other entity has had its events. */
    @Override
    public void run() {
        if (census.isMoving()) {
            layouts.add(family.layout());
            if (taken) {
                later(0, () -> family.moved(this)); // by then the controller has given the device its new parent
            }
        }
        super.run();
    }

    /** Any event but fogbridge's own says that a user has finished. The simulation ends when they all have. */
    @Override
    public void processEvent(SimEvent event) {
        if (event.getData() instanceof Runnable step) {
            step.run();
        } else if (++finished == users || event.getTag() == CloudSimTags.ABRUPT_END_OF_SIMULATION) {
            CloudSim.abruptallyTerminate();
        }
    }

    final void later(double delay, Runnable step) {
        schedule(getId(), delay, 0, step);
    }

    @Override
    final List<?> layouts() {
        List<List<?>> all = new ArrayList<>(layouts);
        all.add(family.layout());
        return all;
    }
}
