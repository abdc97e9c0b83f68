package fogbridge.client;

/** Who decides where requests go. Messages are base64, because Py4J's Python side decodes bytes one at a time. */
public interface Policy {
    /**
     * Decides the next request.
     *
     * @param changes the {@link Changes} since the last decision, as the view's delay lets them be seen
     * @param own if there is a delay, the gateway's own machine as it is now, in the same form
     * @param endings the {@link Endings} since the last decision, if the policy listens for them
     * @return its {@link Placement}, or nothing if it was not admitted
     */
    String decide(String changes, String own, String endings);
}
