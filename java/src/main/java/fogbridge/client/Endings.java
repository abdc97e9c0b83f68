package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;

/** The requests whose response is back or that were dropped, in that order. */
public final class Endings {
    private static final int RECORD_BYTES = Integer.BYTES + 1 + 3 * Double.BYTES;
    private final ByteBuffer buffer;
    private int taken;

    public Endings(int requestCount) {
        buffer = ByteBuffer.allocate(Math.multiplyExact(requestCount, RECORD_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
    }

    public void add(int turn, double responseTime, boolean dropped, double energy, double deviceEnergy) {
        buffer.putInt(turn).putDouble(responseTime).put((byte) (dropped ? 1 : 0));
        buffer.putDouble(energy).putDouble(deviceEnergy);
    }

    public int count() {
        return buffer.position() / RECORD_BYTES;
    }

    /** The message for all that were added since the last one. */
    public String take() {
        byte[] records = Arrays.copyOfRange(buffer.array(), taken, buffer.position());
        taken = buffer.position();
        return Base64.getEncoder().encodeToString(records);
    }
}
