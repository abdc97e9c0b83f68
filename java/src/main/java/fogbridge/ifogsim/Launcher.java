package fogbridge.ifogsim;

import fogbridge.client.BridgeException;
import fogbridge.client.Client;
import fogbridge.client.Python;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.json.simple.JSONValue;

/** Runs the {@code main} of a user's program for the Python process that started this JVM. */
public final class Launcher {
    private static Python python;

    private Launcher() { }

    public static void main(String[] ignored) throws Throwable {
        python = Client.connectToParent();
        System.setIn(InputStream.nullInputStream());
        Map<?, ?> orders = (Map<?, ?>) ask("launch", Map.of());
        Method main;
        try {
            Class<?> program = Class.forName((String) orders.get("main"));
            main = program.getMethod("main", String[].class);
            for (Map.Entry<?, ?> field : ((Map<?, ?>) orders.get("fields")).entrySet()) {
                Fields.setStatic(program, (String) field.getKey(), (String) field.getValue());
            }
        } catch (NoSuchMethodException e) {
            ask("mistake", "it has no method public static void main(String[])");
            return;
        } catch (BridgeException e) {
            ask("mistake", e.getMessage());
            return;
        }
        main.setAccessible(true);
        try {
            main.invoke(null, (Object) ((List<?>) orders.get("args")).toArray(new String[0]));
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static boolean isInUse() {
        return python != null;
    }

    static Python python() {
        return python;
    }

    static Object ask(String topic, Object question) {
        return JSONValue.parse(python.ask(topic, JSONValue.toJSONString(question)));
    }
}
