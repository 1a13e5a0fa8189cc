/** Makes HotSpot fault on purpose: null checks, safepoint polls, stack banging and divisions. */
public class Faults {
    static volatile boolean isOver;
    int field = 1;

    static int read(Faults faults) {
        return faults.field;
    }

    static int descend(int depth) {
        return descend(depth + 1) + 1;
    }

    static long round() {
        Faults faults = new Faults();
        long sum = 0;
        for (int i = 1; i <= 100_000; i++) {
            try {
                sum += read(i % 20_000 == 0 ? null : faults) + 100 / (i % 30_000);
            } catch (NullPointerException | ArithmeticException expected) {
                sum += 1_000_000;
            }
        }
        try {
            descend(0);
        } catch (StackOverflowError expected) {
            sum++;
        }
        System.gc();
        return sum;
    }

    /** The crash report tries to read through every register, by SafeFetch. */
    static void crash() throws Exception {
        java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).putInt(8, 1);
    }

    /** Without a number of rounds, it goes on until its input ends. */
    public static void main(String[] arguments) throws Exception {
        if (Boolean.getBoolean("crash")) {
            crash();
        }
        Thread spinner = new Thread(() -> { while (!isOver) continue; });
        spinner.start();
        long first = round();
        int rounds = arguments.length > 0 ? Integer.parseInt(arguments[0]) : Integer.MAX_VALUE;
        if (arguments.length == 0) {
            new Thread(() -> { new java.util.Scanner(System.in).hasNext(); isOver = true; }).start();
        }
        System.out.println("ready " + first);
        for (int i = 1; i < rounds && !isOver; i++) {
            if (round() != first) {
                System.err.println("failed: the sum");
            }
        }
        isOver = true;
    }
}
