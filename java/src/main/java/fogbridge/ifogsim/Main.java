package fogbridge.ifogsim;

import fogbridge.client.Client;
import java.io.IOException;

/** Runs Python's scenarios in iFogSim, with one call to Python for each request. */
public final class Main {
    private Main() { }

    public static void main(String[] arguments) throws IOException {
        Client.serve(arguments, (scenario, python) -> Simulation.run(scenario, python::decide).sendTo(python));
    }
}
