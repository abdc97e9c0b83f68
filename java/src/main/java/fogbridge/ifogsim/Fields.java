package fogbridge.ifogsim;

import fogbridge.client.BridgeException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads and sets what iFogSim's classes, and a program's, keep to themselves. */
final class Fields {
    private Fields() { }

    /** What an object's fields hold of one type. Programs copy iFogSim's classes, and rename their fields. */
    static <T> List<T> ofType(Object owner, Class<T> type) {
        List<T> found = new ArrayList<>();
        for (Field field : all(owner.getClass())) {
            if (type.isAssignableFrom(field.getType()) && read(field, owner) != null) {
                found.add(type.cast(read(field, owner)));
            }
        }
        return found;
    }

    static Object get(Object owner, String name) {
        return read(named(owner.getClass(), name), owner);
    }

    static void set(Object owner, String name, Object value) {
        write(named(owner.getClass(), name), owner, value);
    }

    /** Sets a static number, boolean or string: {@code name} of the program, or {@code some.Class.name}. */
    static void setStatic(Class<?> program, String key, String text) {
        int dot = key.lastIndexOf('.');
        try {
            Class<?> owner = dot < 0 ? program : Class.forName(key.substring(0, dot));
            List<String> open = all(owner).stream().filter(Fields::isSetting).map(Field::getName).toList();
            if (!open.contains(key.substring(dot + 1))) {
                throw new BridgeException("fields." + key + ": " + owner.getName() + " has no such static field "
                        + "that is not final; it has " + (open.isEmpty() ? "none" : String.join(", ", open)));
            }
            Field field = named(owner, key.substring(dot + 1));
            Object value = field.getType() == String.class ? text
                    : boxed(field).getMethod("valueOf", String.class).invoke(null, text);
            if (value instanceof Boolean && !value.toString().equals(text)) {
                throw new BridgeException("fields." + key + ": expected true or false, not " + text);
            }
            write(field, null, value);
        } catch (InvocationTargetException e) {
            throw new BridgeException("fields." + key + ": '" + text + "' is not a value of its type");
        } catch (ReflectiveOperationException e) {
            throw new BridgeException("fields." + key + ": there is no class " + key.substring(0, dot));
        }
    }

    private static boolean isSetting(Field field) {
        return Modifier.isStatic(field.getModifiers()) && !Modifier.isFinal(field.getModifiers())
                && List.of(Integer.class, Long.class, Double.class, Float.class, Boolean.class, String.class)
                        .contains(boxed(field));
    }

    private static Class<?> boxed(Field field) {
        return MethodType.methodType(field.getType()).wrap().returnType();
    }

    private static List<Field> all(Class<?> type) {
        return Stream.<Class<?>>iterate(type, each -> each != null && !each.getModule().isNamed(), Class::getSuperclass)
                .flatMap(each -> Stream.of(each.getDeclaredFields())).toList();
    }

    private static Field named(Class<?> type, String name) {
        return all(type).stream().filter(field -> field.getName().equals(name)).findFirst()
                .orElseThrow(() -> new BridgeException("this iFogSim's " + type.getName() + " lacks " + name));
    }

    private static Object read(Field field, Object owner) {
        try {
            field.setAccessible(true);
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void write(Field field, Object owner, Object value) {
        try {
            field.setAccessible(true);
            field.set(owner, value);
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }
}
