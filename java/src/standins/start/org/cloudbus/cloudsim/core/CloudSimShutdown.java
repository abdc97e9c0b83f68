package org.cloudbus.cloudsim.core;

import fogbridge.ifogsim.Takeover;

/**
 * Stands in, earlier on the class path, for the entity that {@code CloudSim.init} makes first. This is how fogbridge
 * gets into a program that it has not changed, with every entity keeping its id.
 */
public class CloudSimShutdown extends Takeover {
    private final int users;
    private int finished;

    public CloudSimShutdown(String name, int users) throws Exception {
        super(name);
        this.users = users;
    }

    /** Any event but fogbridge's own says that a user has finished. The simulation ends when they all have. */
    @Override
    public void processEvent(SimEvent event) {
        if (event.getData() instanceof Runnable) {
            super.processEvent(event);
        } else if (++finished == users || event.getTag() == CloudSimTags.ABRUPT_END_OF_SIMULATION) {
            CloudSim.abruptallyTerminate();
        }
    }
}
