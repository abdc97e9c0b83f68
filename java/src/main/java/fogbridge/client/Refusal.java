package fogbridge.client;

/** Python answered a call with an error. Unlike after any other failure, the link still works. */
public final class Refusal extends BridgeException {
    private static final long serialVersionUID = 1L;

    Refusal(String message) {
        super(message);
    }
}
