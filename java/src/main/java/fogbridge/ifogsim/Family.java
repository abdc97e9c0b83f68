package fogbridge.ifogsim;

import java.util.List;
import java.util.Map;
import org.fog.application.Application;
import org.fog.entities.FogDevice;

/** One of iFogSim's ways to decide where modules go. To Python, devices and applications are places in these lists. */
interface Family {
    /** {@code tree}, {@code mobility} or {@code microservices}. */
    String name();

    List<FogDevice> devices();

    List<Application> applications();

    /** Per application, the name of the class with which the program places it. */
    List<String> placements();

    /** The modules that the program fixes, by the name of their device. */
    Map<String, List<String>> pinned(int application);

    /** Rows of an application, a gateway, a module, and the device that now runs it for that gateway. */
    List<?> layout();

    /** Lets the policy decide. {@code plans} has what it has decided already, for each application. */
    void takeOver(List<?> plans);

    /** A device may have a new parent. */
    default void moved(Takeover entity) { }
}
