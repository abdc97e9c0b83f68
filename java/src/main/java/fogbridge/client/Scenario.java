package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;

/**
 * The columns that the clock needs, as bridge/jvm/wire.py sends them.
 *
 * <p>Paths are a gateways x nodes matrix, row after row. Requests are in the order of decision.
 *
 * @param stock whether to run iFogSim's device as it is
 * @param instant work that ends within this many seconds after an arrival has ended when that is decided
 */
public record Scenario(
        boolean stock, double instant,
        double[] mips, double[] idlePower, double[] busyPower,
        double[] latency, double[] bandwidth,
        double[] gateway, double[] arrival, double[] length, double[] responseSize) {

    /** Reads little-endian doubles: each column is its length and then its values. */
    public static Scenario decode(byte[] message) {
        DoubleBuffer in = ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer();
        return new Scenario(
                column(in)[0] != 0, column(in)[0],
                column(in), column(in), column(in),
                column(in), column(in),
                column(in), column(in), column(in), column(in));
    }

    private static double[] column(DoubleBuffer in) {
        double[] values = new double[(int) in.get()];
        in.get(values);
        return values;
    }

    public int nodeCount() {
        return mips.length;
    }

    public int requestCount() {
        return arrival.length;
    }

    /** Seconds that a request takes to reach a node. */
    public double wayOut(int turn, int node) {
        return latency[path(turn, node)];
    }

    /** Seconds that its response takes to come back. */
    public double wayBack(int turn, int node) {
        return wayOut(turn, node) + responseSize[turn] / bandwidth[path(turn, node)];
    }

    private int path(int turn, int node) {
        return (int) gateway[turn] * nodeCount() + node;
    }
}
