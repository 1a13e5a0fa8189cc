"""Speculations among threads and processes, and their limits."""

THREADS, COUNT = 4, 20000


def test_threads_reuse_a_few_ids(box, build):
    trace = box.trace(f"""
        #pragma D option nspec={2 * THREADS}
        pid$target::serve:entry {{ self->id = speculation(); speculate(self->id);
                                   printf("%d began\\n", arg0); }}
        pid$target::step:entry {{ speculate(self->id); printf("%d stepped\\n", arg0); }}
        pid$target::finish:entry {{ if (arg0 % 3) {{ discard(self->id); }}
                                    else {{ commit(self->id); }} }}
        """, [build("requests.c"), str(THREADS), str(COUNT)])
    requests = [int(line.split()[0]) for line in trace.lines[::2]]
    assert sorted(requests) == list(range(0, THREADS * COUNT, 3))
    assert trace.lines == [f"{n} {what}" for n in requests for what in ("began", "stepped")]


def test_filled_by_many_and_committed_by_another_process(box, build):
    trace = box.trace("""
        BEGIN { shared = speculation(); }
        pid*::step:entry { speculate(shared); printf("%d\\n", arg0); }
        pid*::finish:entry /arg0 < 0/ { printf("child %d\\n", pid != $target); }
        pid*::finish:entry /arg0 < 0/ { commit(shared); }
        """, [build("requests.c"), str(THREADS), "500"])
    assert trace.lines[0] == "child 1"
    assert sorted(map(int, trace.lines[1:])) == list(range(THREADS * 500))


def test_shortages_are_reported(box):
    result = box.dscope("-q", "-xnspec=1", "-xspecsize=100", "-xdroptags", "-n", """
        BEGIN { first = speculation(); printf("%d %d\\n", speculation(), speculation()); }
        BEGIN { speculate(first); printf("fits\\n"); }
        BEGIN { speculate(first); printf("%s\\n", "this one does not fit any more"); }
        BEGIN { commit(first); }
        BEGIN { exit(0); }""")
    assert result.stdout == "0 0\nfits\n\n"
    assert result.stderr.splitlines() == [
        "dscope: [DTRACEDROP_SPECUNAVAIL] 2 failed speculations (no speculative buffer available)",
        "dscope: for more speculations at a time, raise -x nspec",
        "dscope: [DTRACEDROP_SPEC] 1 speculative drop",
        "dscope: to lose no speculative records, raise -x specsize"]


def test_id_beyond_nspec_is_a_fault(box):
    result = box.dscope("-q", "-xnspec=4", "-n", """
        BEGIN { commit(4); discard(5); }
        BEGIN { trace("not reached"); }
        ERROR { exit(arg4 == DTRACEFLT_ILLOP ? 7 : 8); }""")
    assert (result.status, result.stdout) == (7, "\n")
    assert result.stderr.endswith("illegal operation\n")
