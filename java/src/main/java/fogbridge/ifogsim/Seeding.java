package fogbridge.ifogsim;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Java agent, {@code -javaagent:JAR=SEED}, under which {@code new Random()} and {@code Math.random()} repeat.
 *
 * <p>{@code new Random()} takes its seed from a sequence, mixed with the clock. This sets where the sequence starts,
 * and takes the clock out. Each generator keeps a stream of its own, and one that is given a seed is not affected.
 */
public final class Seeding implements ClassFileTransformer {
    /** The bytecode of {@code this(seedUniquifier() ^ System.nanoTime())}. The group is the call of the clock. */
    private static final Pattern MIXING = Pattern.compile("\\x2A\\xB8..(\\xB8..)\\x83\\xB7", Pattern.DOTALL);
    private static final byte[] ZERO = {0x09, 0, 0}; // lconst_0, nop, nop
    private boolean done;

    private Seeding() { }

    public static void premain(String seed, Instrumentation jvm) throws Exception {
        Seeding seeding = new Seeding();
        Class<?> random = Random.class; // loaded first, since a class cannot be loaded by its own transformer
        jvm.addTransformer(seeding, true);
        jvm.retransformClasses(random);
        jvm.removeTransformer(seeding);
        if (!seeding.done) {
            throw new IllegalStateException("this JDK's java.util.Random cannot be seeded; use JDK 17");
        }
        jvm.redefineModule(Random.class.getModule(), Set.of(), Map.of(),
                Map.of("java.util", Set.of(Seeding.class.getModule())), Set.of(), Map.of());
        Field sequence = Random.class.getDeclaredField("seedUniquifier");
        sequence.setAccessible(true);
        // Scrambled, since neighbouring seeds would give nearly the same first number. Odd, for the longest period.
        ((AtomicLong) sequence.get(null)).set(new SplittableRandom(Long.parseLong(seed)).nextLong() | 1);
        Class.forName("java.lang.Math$RandomNumberGeneratorHolder"); // which now takes the first seed
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] code) {
        Matcher found = type == null ? null : MIXING.matcher(new String(code, StandardCharsets.ISO_8859_1));
        if (found == null || !found.find()) {
            return null;
        }
        byte[] changed = code.clone();
        System.arraycopy(ZERO, 0, changed, found.start(1), ZERO.length);
        done = true;
        return changed;
    }
}
