package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;

/**
 * The clock's half of a result.
 *
 * @param busyTime per station, seconds at full load
 * @param energy per node, joules from time 0 to {@code end}
 */
public record Timing(Endings endings, double[] busyTime, double[] energy, double end) {

    /** Ends the run with the endings that have not been told, and then the rest as little-endian doubles. */
    public void sendTo(Python python) {
        int count = busyTime.length + energy.length + 1;
        ByteBuffer meters = ByteBuffer.allocate(count * Double.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        meters.asDoubleBuffer().put(busyTime).put(energy).put(end);
        python.finish(endings.take(), Base64.getEncoder().encodeToString(meters.array()));
    }
}
