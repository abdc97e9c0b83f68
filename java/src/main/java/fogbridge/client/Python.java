package fogbridge.client;

/** All that Java may ask of Python. Any call may be answered with an error instead: a {@link Refusal}. */
public interface Python {
    /**
     * Changes whenever the greeting or an application's calls do. Its twin is in bridge/jvm/link.py. The messages
     * of a run have a version of their own, {@link Scenario#FORMAT}, so a user's application can keep its jar.
     */
    int PROTOCOL = 1;

    /** The first call. {@code ifogsim} is the version of iFogSim, or empty if it is absent or unknown. */
    boolean hello(int protocol, String ifogsim);

    /** Waits for the next run. Returns its {@link Scenario}, or no bytes when all runs have succeeded. */
    byte[] next(int format);

    /** As {@link Policy#decide}. */
    String decide(String changes, String own, String endings);

    /** Ends a run with the two parts of its {@link Timing}. */
    boolean finish(String endings, String meters);

    /** Places the modules of a user's application. Both ways the text is JSON. */
    String placeModules(String application);

    /** A question from a program that Python started; bridge/programs/conversation.py has the topics. In JSON. */
    String ask(String topic, String question);

    /** Ends a user's simulation with its results, as JSON. */
    boolean report(String results);
}
