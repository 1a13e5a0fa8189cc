// Does each thing that its arguments name, and prints what a tracer could have changed.
using System;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

class TrübException(string message) : Exception(message);

class Diary : EventSource
{
    public void Note(string text) => WriteEvent(1, text);
}

static class Events
{
    static readonly Diary diary = new();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail(int number) => throw new TrübException("number " + number);

    static void Work()
    {
        for (int i = 0; i < 7; i++)
            GC.Collect();
        for (int i = 0; i < 10; i++)
            try
            {
                if (i < 6)
                    Fail(i);
                throw new InvalidOperationException("late");
            }
            catch (Exception)
            {
            }
    }

    static object kept;

    // Hardware faults and the collector's signals meet the probes.
    static void Churn()
    {
        for (int i = 0; i < 500; i++)
            try
            {
                kept = new byte[i % 10 == 0 ? 2_000_000 : 3000];
                kept = ((string)null).Length;
            }
            catch (NullReferenceException)
            {
            }
    }

    static void Crowd()
    {
        Thread[] threads = [new(Churn), new(Churn), new(Churn), new(Churn)];
        foreach (var thread in threads)
            thread.Start();
        foreach (var thread in threads)
            thread.Join();
        GC.Collect();
        Console.WriteLine(GC.CollectionCount(0));
    }

    static void Contend()
    {
        var gate = new object();
        var rival = new Thread(() => { lock (gate) { } });
        lock (gate)
        {
            rival.Start();
            while (Monitor.LockContentionCount == 0)
                Thread.Yield();
        }
        rival.Join();
    }

    static void UsePool()
    {
        var done = new ManualResetEvent(false);
        ThreadPool.QueueUserWorkItem(_ => done.Set());
        done.WaitOne();
    }

    static void Serve()
    {
        Console.WriteLine("ready");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("done " + line))
            Work();
    }

    static void Main(string[] jobs)
    {
        foreach (string job in jobs)
            switch (job)
            {
            case "work": Work(); break;
            case "crowd": Crowd(); break;
            case "contend": Contend(); break;
            case "pool": UsePool(); break;
            case "serve": Serve(); break;
            case "note": diary.Note("dear diary"); break;
            case "report": Console.WriteLine($"{GC.CollectionCount(2)} {diary.IsEnabled()}"); break;
            }
    }
}
