package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;

/**
 * Where a request was admitted, and its way there. No table of all gateways and nodes has to be sent.
 *
 * @param latency of its path, one way, in seconds; of no use if the scenario has links
 * @param bandwidth of its path, in Gb/s; likewise
 * @param channels its route, if the scenario has links: {@code 2 * link} runs one way, and the next back
 */
public record Placement(int node, double latency, double bandwidth, int[] channels) {

    public static Placement decode(String message) {
        ByteBuffer in = ByteBuffer.wrap(Base64.getDecoder().decode(message)).order(ByteOrder.LITTLE_ENDIAN);
        Placement placement = new Placement(
                in.getInt(), in.getDouble(), in.getDouble(), new int[in.remaining() / Long.BYTES]);
        for (int hop = 0; hop < placement.channels.length; hop++) {
            placement.channels[hop] = (int) in.getLong();
        }
        return placement;
    }
}
