# shellcheck shell=bash
# A JVM, with its JIT and its default collector.

cat >Main.java <<'END'
import java.util.HashMap;
import java.util.stream.IntStream;
public class Main {
    static long work(int worker) {
        HashMap<Integer, String> table = new HashMap<>();
        for (int lap = 0; lap < 500_000; lap++) table.put(lap % 10_000, "" + worker + lap);
        return table.hashCode() + System.nanoTime();
    }
    public static void main(String[] arguments) {
        System.out.println("sum " + IntStream.range(0, 3).parallel().mapToLong(Main::work).sum());
    }
}
END
javac Main.java
repeat_round_trip '^sum [0-9]' java -cp . Main
