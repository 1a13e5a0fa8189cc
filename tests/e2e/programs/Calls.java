/** Says "ready", and for each line of input runs fib(20), throws, makes objects and uses a monitor. */
public class Calls {
    static final class Thing {}

    static volatile Object kept;

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static void refuse(RuntimeException reason) {
        throw reason;
    }

    static void make(RuntimeException reason) {
        kept = new Thing();
        refuse(reason);
    }

    static int work() throws InterruptedException {
        RuntimeException reason = new RuntimeException();
        for (int i = 0; i < 1000; i++) {
            try {
                make(reason);
            } catch (RuntimeException expected) {
                continue;
            }
        }
        synchronized (kept) {
            kept.wait(1);
        }
        return fib(20);
    }

    /** An argument is a number of rounds to run at once, in place of reading input. */
    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        if (arguments.length > 0)
            for (int left = Integer.parseInt(arguments[0]); left > 0; left--)
                System.out.println(work());
        else
            while (System.in.read() == '\n')
                System.out.println(work());
    }
}
