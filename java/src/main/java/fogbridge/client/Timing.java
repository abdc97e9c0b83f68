package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;

/**
 * The clock's half of a result.
 *
 * @param responseTime per request in the order of decision; NaN unless its response came back
 * @param busyTime per node, seconds at full load
 * @param energy per node, joules from time 0 to {@code end}
 */
public record Timing(double[] responseTime, double[] busyTime, double[] energy, double end) {

    /** Little-endian doubles, in base64. */
    public String encode() {
        int count = responseTime.length + busyTime.length + energy.length + 1;
        ByteBuffer out = ByteBuffer.allocate(count * Double.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        out.asDoubleBuffer().put(responseTime).put(busyTime).put(energy).put(end);
        return Base64.getEncoder().encodeToString(out.array());
    }
}
