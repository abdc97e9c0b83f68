package fogbridge.client;

/** A failure whose message is all that the user needs: the cause and, where there is one, the fix. */
public class BridgeException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public BridgeException(String message) {
        super(message, null, false, false);
    }
}
