package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;

/**
 * The live state that goes with a decision: only the nodes on which something happened since the last one.
 *
 * <p>It travels as a base64 string, because Py4J's Python side decodes a byte array one byte at a time.
 */
public final class Changes {
    private static final int RECORD_BYTES = 2 * Integer.BYTES + 2 * Double.BYTES;
    private final ByteBuffer buffer;

    public Changes(int nodeCount) {
        buffer = ByteBuffer.allocate(nodeCount * RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Adds a node whose backlog has been falling at full speed since {@code since}; infinite if it is idle. */
    public void add(int node, int running, double backlog, double since) {
        buffer.putInt(node).putInt(running).putDouble(backlog).putDouble(since);
    }

    /** The message for all that was added since the last one. */
    public String take() {
        String message = Base64.getEncoder().encodeToString(Arrays.copyOf(buffer.array(), buffer.position()));
        buffer.clear();
        return message;
    }
}
