import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.Writer;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import jdk.jfr.EventType;
import jdk.jfr.Timespan;
import jdk.jfr.ValueDescriptor;
import jdk.jfr.consumer.RecordedClass;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordedMethod;
import jdk.jfr.consumer.RecordedObject;
import jdk.jfr.consumer.RecordedStackTrace;
import jdk.jfr.consumer.RecordedThread;
import jdk.jfr.consumer.RecordingFile;

/**
 * Judge SUFFIX FILE...: has the JDK read each recording twice, with one start of the JVM. First
 * `jfr print` must reach its end; then its types and events go to FILE+SUFFIX, in the columns that
 * events.awk describes. A recording that cannot be read leaves no such table.
 */
public final class Judge {
    private static final Pattern ARRAY = Pattern.compile("\\[+([BCDFIJSZ]|L[^;]+;)");

    public static void main(String[] arguments) throws Exception {
        System.setOut(new PrintStream(OutputStream.nullOutputStream()));
        for (String file : List.of(arguments).subList(1, arguments.length)) {
            Path table = Path.of(file + arguments[0]);
            Path part = Path.of(table + ".part");
            Files.deleteIfExists(table);
            jfrPrint(file);
            dump(Path.of(file), part);
            Files.move(part, table);
        }
    }

    /** The tool's own command object: its main method would end the JVM. */
    private static void jfrPrint(String file) throws ReflectiveOperationException {
        Class<?> command = Class.forName("jdk.jfr.internal.tool.Command");
        Method find = command.getDeclaredMethod("valueOf", String.class);
        Method execute = command.getDeclaredMethod("execute", Deque.class);
        find.setAccessible(true);
        execute.setAccessible(true);
        execute.invoke(find.invoke(null, "print"), new ArrayDeque<>(List.of(file)));
    }

    private static void dump(Path recording, Path table) throws IOException {
        try (RecordingFile in = new RecordingFile(recording);
             Writer out = Files.newBufferedWriter(table)) {
            for (String type : declarations(in))
                out.write(type);
            while (in.hasMoreEvents())
                out.write(line(in.readEvent()));
        }
    }

    /** A line for each type of any chunk, with the fields that a query can ask for. */
    private static Set<String> declarations(RecordingFile in) throws IOException {
        Set<String> lines = new TreeSet<>();
        for (EventType type : in.readEventTypes()) {
            StringJoiner line = new StringJoiner(" ", "#type\t" + type.getName() + "\t", "\n");
            for (ValueDescriptor field : type.getFields())
                if (!hasColumn(field) && (field.isArray() || field.getFields().isEmpty()
                        || field.getTypeName().equals("java.lang.Class")))
                    line.add(field.getName());
            lines.add(line.toString());
        }
        return lines;
    }

    private static boolean hasColumn(ValueDescriptor field) {
        return field.getName().equals("startTime") || field.getName().equals("stackTrace");
    }

    private static String line(RecordedEvent event) {
        RecordedThread thread =
            event.hasField("sampledThread") ? event.getThread("sampledThread") : event.getThread();
        RecordedStackTrace stack = event.getStackTrace();
        return new StringJoiner("\t", "", "\n")
            .add(event.getEventType().getName())
            .add(Long.toString(ChronoUnit.MICROS.between(Instant.EPOCH, event.getStartTime())))
            .add(thread == null ? "" : escape(thread.getOSName() != null ? thread.getOSName() : thread.getJavaName()))
            .add(thread == null ? "" : Long.toString(Math.max(thread.getOSThreadId(), 0)))
            .add(stack != null && stack.isTruncated() ? "1" : "0")
            .add(fields(event))
            .add((stack == null ? "" : frames(stack)) + ids(thread))
            .toString();
    }

    private static String ids(RecordedThread thread) {
        if (thread == null || !thread.hasField("traceId") || thread.getString("traceId") == null)
            return "";
        return "\t" + thread.getString("traceId") + "\t" + thread.getString("spanId");
    }

    private static String fields(RecordedEvent event) {
        StringJoiner all = new StringJoiner(";");
        for (ValueDescriptor field : event.getFields()) {
            String name = field.getName();
            Object value = event.getValue(name);
            if (field.getAnnotation(Timespan.class) != null)
                value = TimeUnit.NANOSECONDS.convert(event.getDuration(name));
            if (value instanceof RecordedClass type) {
                checkClass(type);
                value = type.getName();
            }
            if (!hasColumn(field) && !(value instanceof RecordedObject))
                all.add(name + "=" + escape(String.valueOf(value)));
        }
        return all.toString();
    }

    private static String frames(RecordedStackTrace stack) {
        StringJoiner all = new StringJoiner(";");
        for (RecordedFrame frame : stack.getFrames()) {
            RecordedMethod method = frame.getMethod();
            checkClass(method.getType());
            all.add(escape(method.getType().getName() + "!" + method.getName()));
        }
        return all.toString();
    }

    private static void checkClass(RecordedClass type) {
        String name = type.getName();
        if (name.startsWith("[") && !ARRAY.matcher(name).matches())
            throw new IllegalStateException("Mission Control would take this class for an array: " + name);
    }

    private static String escape(String text) {
        StringBuilder out = new StringBuilder();
        for (char c : String.valueOf(text).toCharArray()) {
            if (c < ' ' || c == ';' || c == '%')
                out.append(String.format("%%%02x", (int) c));
            else
                out.append(c);
        }
        return out.toString();
    }
}
