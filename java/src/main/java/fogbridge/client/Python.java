package fogbridge.client;

/** All that Java may ask of Python. Any call may be answered with an error instead: a {@link Refusal}. */
public interface Python {
    /** Changes whenever a call or a message does. Its twin is in bridge/jvm/link.py. */
    int PROTOCOL = 1;

    /** The answer to {@link #decide} for a request that was not admitted. */
    int UNPLACED = -1;

    /** The first call. {@code ifogsim} is the version of iFogSim, or empty if it is absent or unknown. */
    boolean hello(int protocol, String ifogsim);

    /** Waits for the next run. Returns its {@link Scenario}, or no bytes when all runs have succeeded. */
    byte[] next();

    /** The node for the next request. {@code changes} is the live state, as {@link Changes} writes it. */
    int decide(String changes);

    /** Ends a run with its {@link Timing}. */
    boolean finish(String timing);

    /** Places the modules of a user's application. Both ways the text is JSON. */
    String placeModules(String application);

    /** Ends a user's simulation with its results, as JSON. */
    boolean report(String results);
}
