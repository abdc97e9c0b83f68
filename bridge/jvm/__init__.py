"""The Java half, from Python: finding a JDK and iFogSim, compiling, starting the JVM and talking to it."""
