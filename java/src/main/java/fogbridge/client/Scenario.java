package fogbridge.client;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/**
 * The columns that the clock needs, as bridge/jvm/wire.py sends them.
 *
 * @param slowdown a kinds x nodes matrix, row after row
 * @param own per gateway, the node that is its own machine, or -1
 */
public record Scenario(Settings settings, Nodes nodes, Links links, Requests requests, double[] slowdown,
        double[] own) {

    /** Changes whenever a message of a run does. Its twin is in bridge/jvm/wire.py. */
    public static final int FORMAT = 2;

    /**
     * How the run goes.
     *
     * @param stock whether to run iFogSim's device as it is
     * @param listens whether the policy wants each ending before its next decision
     * @param drops whether a request leaves at its deadline
     * @param hidesSlowdown whether the policy sees a node's work only as the sum of whole, nominal lengths
     * @param delay the policy sees other machines and links as they were this many seconds ago
     * @param instant what is due within this many seconds after an arrival has happened when that is decided
     */
    public record Settings(boolean stock, boolean listens, boolean drops, boolean hidesSlowdown, double delay,
            double instant) { }

    /** A {@code queue} is 0 for shared and 1 for fifo. */
    public record Nodes(double[] mips, double[] cores, double[] queue, double[] idlePower, double[] busyPower) { }

    /** Empty if the scenario has paths. */
    public record Links(double[] latency, double[] bandwidth, double[] power) { }

    /** In the order of decision. */
    public record Requests(double[] gateway, double[] kind, double[] arrival, double[] length, double[] inputSize,
            double[] responseSize, double[] deadline) { }

    public static Scenario decode(byte[] message) {
        Map<String, double[]> in = columns(ByteBuffer.wrap(message).order(ByteOrder.LITTLE_ENDIAN));
        return new Scenario(
                new Settings(in.get("stock")[0] != 0, in.get("listens")[0] != 0, in.get("drops")[0] != 0,
                        in.get("hides_slowdown")[0] != 0, in.get("delay")[0], in.get("instant")[0]),
                new Nodes(in.get("nodes.mips"), in.get("nodes.cores"), in.get("nodes.queue"),
                        in.get("nodes.idle_power"), in.get("nodes.busy_power")),
                new Links(in.get("links.latency"), in.get("links.bandwidth"), in.get("links.power")),
                new Requests(in.get("requests.gateway"), in.get("requests.kind"), in.get("requests.arrival"),
                        in.get("requests.length"), in.get("requests.input_size"), in.get("requests.response_size"),
                        in.get("requests.deadline")),
                in.get("slowdown"), in.get("own"));
    }

    /** Reads the format, and then for each column the sizes of its name and its values, and those two. */
    private static Map<String, double[]> columns(ByteBuffer in) {
        if (in.getDouble() != FORMAT) {
            throw new BridgeException("the Python half is of another version of fogbridge. Use java/ from that one");
        }
        Map<String, double[]> columns = new HashMap<>();
        while (in.hasRemaining()) {
            byte[] name = new byte[in.getInt()];
            double[] values = new double[in.getInt()];
            in.get(name).asDoubleBuffer().get(values);
            in.position(in.position() + values.length * Double.BYTES);
            columns.put(new String(name, StandardCharsets.US_ASCII), values);
        }
        return columns;
    }

    public int nodeCount() {
        return nodes.mips.length;
    }

    public boolean hasLinks() {
        return links.latency.length > 0;
    }

    /** The nodes, and then both directions of each link. */
    public int stationCount() {
        return nodeCount() + 2 * links.latency.length;
    }

    public int requestCount() {
        return requests.arrival.length;
    }

    /** The MI that a request takes on a node. */
    public double work(int turn, int node) {
        return requests.length[turn] * slowdown[(int) requests.kind[turn] * nodeCount() + node];
    }

    /** The node that is the own machine of a request's gateway, or -1. */
    public int ownMachine(int turn) {
        return (int) own[(int) requests.gateway[turn]];
    }
}
