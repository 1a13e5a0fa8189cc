// Exercises much of the JVM and its libraries, and prints only what is the same in every run.

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.lang.ref.WeakReference;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Workload {
    static final String TEXT = IntStream.range(0, 3000)
        .mapToObj(n -> "word" + n * n % 977 + " " + n / 7.0).collect(Collectors.joining(" "));

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    // Compiled code finds null pointers, zero divisors and a full stack by taking a signal.
    static Object exceptions() {
        int sum = 0;
        for (int n = 0; n < 200000; n++) {
            try {
                String word = n % 5000 == 4999 ? null : "word";
                sum += word.length() + 1000 / (n % 7001);
            } catch (NullPointerException | ArithmeticException error) {
                sum += error.getClass().getName().length();
            }
        }
        try {
            return descend(0);
        } catch (StackOverflowError error) {
            return sum;
        }
    }

    static Object threads() throws Exception {
        var counts = new ConcurrentHashMap<String, Integer>();
        var pool = Executors.newFixedThreadPool(4);
        Callable<Object> count = () -> {
            for (String word : TEXT.split(" ")) {
                synchronized (Workload.class) {
                    counts.merge(word, 1, Integer::sum);
                }
            }
            return null;
        };
        pool.invokeAll(List.of(count, count, count, count));
        pool.shutdown();
        return counts.size() + " " + counts.get("word1");
    }

    static Object collection() {
        var weak = new WeakReference<>(new Object());
        var kept = new ArrayList<int[]>();
        for (int n = 0; n < 20000; n++) {
            int[] block = new int[1000];
            block[n % 1000] = n;
            if (n % 100 == 0) {
                kept.add(block);
            }
        }
        System.gc();
        return kept.stream().flatMapToInt(Arrays::stream).sum() + " " + weak.get();
    }

    static Object expressions() {
        return Pattern.compile("word(\\d)\\d*\\1\\b").matcher(TEXT).results().count();
    }

    static Object cryptography() throws Exception {
        var cipher = Cipher.getInstance("AES/CBC/PKCS5Padding");
        cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"),
                    new IvParameterSpec(new byte[16]));
        byte[] hash = MessageDigest.getInstance("SHA-256").digest(cipher.doFinal(TEXT.getBytes()));
        return new BigInteger(1, hash).modPow(BigInteger.TEN.pow(50), BigInteger.TWO.pow(127));
    }

    static Object compression() throws Exception {
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(TEXT.getBytes());
        }
        var in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()));
        return packed.size() + " " + TEXT.equals(new String(in.readAllBytes()));
    }

    static Object processes() throws Exception {
        Files.writeString(Path.of("words"), TEXT.replace(' ', '\n'));
        Process sort = new ProcessBuilder("sort", "words").start();
        return Arrays.hashCode(sort.getInputStream().readAllBytes()) + " " + sort.waitFor();
    }

    public static void main(String[] arguments) throws Exception {
        for (String part : List.of("exceptions", "threads", "collection", "expressions",
                                   "cryptography", "compression", "processes")) {
            System.out.println(part + " " + Workload.class.getDeclaredMethod(part).invoke(null));
        }
        System.out.println("done");
    }
}
