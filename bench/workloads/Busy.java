import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps the compiler and the collector busy with strings, maps, streams, sorting and regular expressions. */
public final class Busy {
    private static final Pattern PAIR = Pattern.compile("([a-f]+)(\\d+)");

    private static long round(Random random) {
        List<String> words = new ArrayList<>();
        for (int index = 0; index < 20_000; index++) {
            words.add(Long.toHexString(random.nextLong()));
        }
        Collections.sort(words);
        Map<String, Integer> counts = new HashMap<>();
        for (String word : words) {
            for (Matcher matcher = PAIR.matcher(word); matcher.find();) {
                counts.merge(matcher.group(1), matcher.group(2).length(), Integer::sum);
            }
        }
        return counts.entrySet().stream().mapToLong(entry -> entry.getKey().length() * entry.getValue()).sum();
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        long sum = 0;
        for (int index = 0; index < 40; index++) {
            sum += round(random);
        }
        System.out.println(sum);
    }
}
