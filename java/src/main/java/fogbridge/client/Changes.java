package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;

/** The load that goes with a decision: only the stations on which something happened since the last one. */
public final class Changes {
    private static final int RECORD_BYTES = 2 * Integer.BYTES + 4 * Double.BYTES;
    private final ByteBuffer buffer;

    public Changes(int stationCount) {
        buffer = ByteBuffer.allocate(stationCount * RECORD_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Adds a station whose backlog, which includes what is coming, has kept some cores busy since some time. */
    public void add(int station, int running, double backlog, double coming, double busyCores, double since) {
        buffer.putInt(station).putInt(running);
        buffer.putDouble(backlog).putDouble(coming).putDouble(busyCores).putDouble(since);
    }

    /** The message for all that was added since the last one. */
    public String take() {
        String message = Base64.getEncoder().encodeToString(Arrays.copyOf(buffer.array(), buffer.position()));
        buffer.clear();
        return message;
    }
}
