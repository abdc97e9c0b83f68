"""Subclasses of our Java classes that take iFogSim's names, earlier on a program's class path.

That is how fogbridge gets into a program that it has not changed. Each has only a constructor.
"""

from typing import NamedTuple


class StandIn(NamedTuple):
    name: str  # iFogSim's, in full
    base: str  # ours, in `fogbridge.ifogsim`
    parameters: str
    passed: str  # to the base's constructor

    @property
    def source(self) -> str:
        package, _, name = self.name.rpartition(".")
        return (
            f"package {package};\n"
            f"public class {name} extends fogbridge.ifogsim.{self.base} {{\n"
            f"    public {name}({self.parameters}) {{ super({self.passed}); }}\n"
            "}\n"
        )


_PLACING = (
    "java.util.List<org.fog.entities.FogDevice> devices, java.util.List<org.fog.entities.Sensor> sensors, "
    "java.util.List<org.fog.entities.Actuator> actuators, org.fog.application.Application application, "
    "ModuleMapping mapping"
)
_EDGEWARDS = {"Edgewards": "", "MobileEdgewards": "", "MobileEdgewardsCluster": ", Boolean clustering"}

STAND_INS = {
    # The entity that `CloudSim.init` makes first, so that every other keeps its id.
    "start": [
        StandIn(
            "org.cloudbus.cloudsim.core.CloudSimShutdown", "Takeover", "String name, int users", "name, users"
        )
    ],
    # For when iFogSim's own placement crashes, so that a policy can still place the program.
    "edgewards": [
        StandIn(
            f"org.fog.placement.ModulePlacement{kind}",
            "Unplaced",
            _PLACING + more,
            "devices, application, mapping",
        )
        for kind, more in _EDGEWARDS.items()
    ],
}
