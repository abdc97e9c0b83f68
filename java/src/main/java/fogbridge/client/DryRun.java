package fogbridge.client;

import java.io.IOException;

/** Without iFogSim: asks for every decision over the bridge, while Python's builtin engine keeps the clock. */
public final class DryRun {
    private DryRun() { }

    public static void main(String[] arguments) throws IOException {
        System.err.println("DRY RUN: iFogSim is not installed, so the builtin engine keeps the clock.");
        System.err.println("To run the real thing, install it with `fogbridge install-ifogsim`.");
        Client.serve(arguments, (scenario, python) -> {
            for (int turn = 0; turn < scenario.requestCount(); turn++) {
                python.decide("", "", "");
            }
            python.finish("", "");
        });
    }
}
